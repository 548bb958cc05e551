"""Reads a PostgreSQL URL into libpq's settings. It may hold a password, so no notice here quotes it."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

import sqlalchemy as sa

from evalledger.errors import StoreError

_URL = re.compile(r"(?P<user>[^@]*@)?(?P<servers>[^/?]*)(?P<rest>.*)", re.DOTALL)
_SERVER = re.compile(r"(?:\[(?P<ipv6>[^]]+)]|(?P<host>[^:[]*))(?::(?P<port>[0-9]*))?")


def settings_of(address: str) -> dict[str, str]:
    """Reads what follows `postgresql://`.

    It takes SQLAlchemy's forms as well as libpq's, since neither's own parser reads all of the other's.
    """
    # After a stray @ or /, part of the password would be taken for the host, and shown.
    if re.search(r"[@/?].*@", address, re.DOTALL):
        raise StoreError.of(
            "ambiguous-store-url",
            "The store's URL is ambiguous.",
            "In a password, write @ as %40, / as %2F, ? as %3F.",
        )
    parts = _URL.fullmatch(address)
    assert parts
    try:
        url = sa.make_url(f"postgresql://{parts['user'] or ''}{parts['rest']}")
    except (sa.exc.ArgumentError, ValueError):
        raise _unreadable() from None
    settings = {"user": url.username, "password": url.password, "dbname": url.database}
    settings |= _servers(parts["servers"]) | {key: values[-1] for key, values in url.normalized_query.items()}
    hosts = url.normalized_query.get("host", ())
    if len(hosts) > 1 or (hosts and re.fullmatch(r"[\w.-]+:[0-9]+", hosts[0])):  # As in ?host=a:1&host=b:2
        settings |= _servers(",".join(hosts))
    return {key: value for key, value in settings.items() if value}


def name_of(settings: Mapping[str, str]) -> str:
    """Gives the URL of the user, servers and database alone, for messages."""
    hosts, ports = (settings.get(key, "").split(",") for key in ("host", "port"))
    ports *= len(hosts) if len(ports) == 1 else 1
    servers = ",".join(
        (f"[{host}]" if ":" in host else quote(host, safe="")) + (port and f":{port}")
        for host, port in zip(hosts, ports, strict=False)
    )
    user = f"{quote(settings['user'], safe=' +')}@" if "user" in settings else ""
    database = f"/{quote(settings['dbname'], safe=' +/')}" if "dbname" in settings else ""
    return f"postgresql://{user}{servers}{database}"


def _servers(listed: str) -> dict[str, str]:
    """Turns `a:1,[::1]:2,%2Ftmp` into a list of hosts and a list of ports. A path is a socket's folder."""
    hosts, ports = [], []
    for server in listed.split(","):
        if not (found := _SERVER.fullmatch(server)):
            raise _unreadable()
        hosts.append(unquote(found["ipv6"] or found["host"]))
        ports.append(found["port"] or "")
    return {key: ",".join(values) for key, values in (("host", hosts), ("port", ports)) if any(values)}


def _unreadable() -> StoreError:
    return StoreError.of(
        "unreadable-store-url",
        "The store's URL cannot be read.",
        "Give a file's path, sqlite:///PATH or postgresql://USER@HOST:PORT/DATABASE.",
    )
