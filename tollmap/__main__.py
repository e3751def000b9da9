from tollmap.cli import main

main()
