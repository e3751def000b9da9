# Untested: no container engine has built this. Build from the repository's root.
FROM python:3.11-slim
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src && rm -r /src && useradd --create-home tollmap
USER tollmap
WORKDIR /home/tollmap
EXPOSE 8000
ENTRYPOINT ["tollmap"]
CMD ["run", "--host", "0.0.0.0"]
