"""Reads the address of a daemon, from its spelling alone."""

import ipaddress
import os
import re
import socket
from urllib.parse import quote

from physd._errors import InvalidArgumentError

# "dns://SERVER/HOST:PORT", "dns:HOST:PORT" and "ipv4:HOST:PORT,HOST:PORT" have a host after this.
_SCHEME = re.compile(r"^(dns|ipv4|ipv6):(//[^/]*)?/?")
# RFC 6761 keeps all of .localhost for loopback. The others are in distributions' /etc/hosts.
_NAMES = re.compile(
    r"(.*\.)?localhost|localhost[46]?(\.localdomain[46]?)?|ip6-(localhost|loopback)"
)
# In bytes, on Linux.
_LONGEST_SOCKET_PATH = 107


def target_of(server: str, tls: bool) -> str:
    """Returns what to give gRPC. It would not say why a Unix socket's address cannot work."""
    if not server.startswith("unix:"):
        return server
    path = os.fsencode(re.sub(r"^unix:(//(?=/))?", "", server))
    if not path or path.startswith(b"//"):
        raise InvalidArgumentError("server: a socket's address must be unix:PATH")
    if len(path) > _LONGEST_SOCKET_PATH:
        raise InvalidArgumentError(
            f"server: a socket's path may have at most {_LONGEST_SOCKET_PATH} bytes, "
            f"but has {len(path)}"
        )
    if tls:
        raise InvalidArgumentError("server: a Unix socket has no TLS")
    # gRPC reads it as a URI.
    return f"unix:{quote(path)}"


def is_loopback(target: str) -> bool:
    if target.startswith(("unix:", "unix-abstract:")):
        return True
    return all(_is_local(_host_of(each)) for each in _SCHEME.sub("", target).split(","))


def _host_of(address: str) -> str:
    if address.startswith("["):
        address = address[1:].partition("]")[0].partition("%")[0]
    elif address.count(":") == 1:
        address = address.partition(":")[0]
    return address.lower().removesuffix(".")


def _is_local(host: str) -> bool:
    try:
        # inet_aton also reads the short forms, such as 127.1.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return _NAMES.fullmatch(host) is not None
    address = getattr(address, "ipv4_mapped", None) or address
    # A connection to 0.0.0.0 or :: goes to this machine too.
    return address.is_loopback or address.is_unspecified
