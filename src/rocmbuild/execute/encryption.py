"""Whoever can connect to a Dask scheduler or worker can run code there, so beyond loopback they must use TLS."""

import ipaddress
from collections.abc import Iterable

import dask.config
from distributed import Client
from distributed.comm.addressing import get_address_host, parse_address

from rocmbuild.errors import Reason, UsageError


def require_private(addresses: Iterable[str]) -> None:
    """Refuses an address that other hosts can use without a certificate, unless Dask's settings allow that."""
    if dask.config.get("distributed.comm.require-encryption") is False:  # its default is None
        return
    for address in addresses:
        if parse_address(address)[0] not in ("tls", "inproc") and not _is_loopback(get_address_host(address)):
            raise UsageError(
                Reason.WRONG_CALL,
                f"{address} does not use TLS, so anyone who reaches it can run code and plant files in your SDK",
                "docs/guides/other-hosts.md shows how to start a cluster with TLS. If you trust the whole network, "
                "set DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=False.",
            )


def require_private_scheduler(client: Client) -> None:
    """A scheduler that was reached as localhost may also listen on every interface, as it does by default."""
    require_private(
        client.run_on_scheduler(lambda dask_scheduler: [each.listen_address for each in dask_scheduler.listeners])
    )


def require_private_worker(client: Client, address: str) -> None:
    found = client.run(lambda dask_worker: [each.listen_address for each in dask_worker.listeners], workers=[address])
    require_private(found[address])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
