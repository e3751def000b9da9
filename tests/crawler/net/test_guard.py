"""Addresses are judged as a table. None of them is dialled."""

from ipaddress import ip_address, ip_network

import pytest

from catalogue.model.address import parse_address
from crawler.net.guard import Guard

NOT_PUBLIC = """
0.0.0.0 0.255.255.255 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 169.254.169.254 168.63.129.16 172.16.0.1
172.31.255.255 192.0.0.8 192.0.0.200 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1
255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::ffff:8.8.8.8 64:ff9b::7f00:1 2001::1
2001:db8::1 2002:7f00:1::1 3fff::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1
"""
PUBLIC = "1.0.0.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 2606::1"


@pytest.mark.parametrize("ip", NOT_PUBLIC.split())
def test_addresses_that_are_refused(ip):
    assert not Guard().permits(ip_address(ip), tls=True)


@pytest.mark.parametrize("ip", PUBLIC.split())
def test_public_addresses_are_dialled_over_tls_only(ip):
    guard = Guard([ip_network("127.0.0.0/8")])
    assert guard.permits(ip_address(ip), tls=True)
    assert not guard.permits(ip_address(ip), tls=False)


def test_an_allowed_range_opens_only_itself():
    guard = Guard([ip_network("10.1.0.0/16")])
    assert guard.permits(ip_address("10.1.2.3"), tls=False)
    assert not guard.permits(ip_address("10.2.0.0"), tls=True)


def test_a_listed_http_url_is_tried_as_https():
    assert Guard().upgraded(parse_address("http://a.example/x?q=1")).url == "https://a.example/x?q=1"
    assert Guard().upgraded(parse_address("http://127.0.0.1:81/x")).url == "http://127.0.0.1:81/x"
