"""`ckptlab portal`."""

import errno
import getpass
import os
import secrets
import socket
import sys
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Annotated

import typer

from ckptlab.cli.options import DEFAULT_RESULTS, ResultsOption
from ckptlab.errors import UserError
from ckptlab.paths import root

Address = IPv4Address | IPv6Address

LOOPBACK = "127.0.0.1"
# Any user of a machine can read a command line, but not an environment.
TOKEN_VARIABLE = "CKPTLAB_PORTAL_TOKEN"
RESULTS_VARIABLE = "CKPTLAB_PORTAL_RESULTS"

STREAMLIT_OPTIONS = [
    "--server.headless=true",
    "--server.fileWatcherType=none",
    "--browser.gatherUsageStats=false",
    "--client.toolbarMode=viewer",
    "--client.showErrorDetails=none",
    "--client.showErrorLinks=false",
    "--logger.hideWelcomeMessage=true",
    "--logger.level=warning",
    "--runner.magicEnabled=false",
    "--runner.postScriptGC=false",
    "--theme.light.primaryColor=#0072B2",
    "--theme.dark.primaryColor=#56B4E9",
]


def example_results() -> Path:
    return root() / "data" / "example"


def portal(
    results: ResultsOption = DEFAULT_RESULTS,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    address: Annotated[
        str, typer.Option(help="The address to listen on. The default is for this machine only.")
    ] = LOOPBACK,
    example: Annotated[
        bool, typer.Option("--example", help="Show the results that ship with ckptlab, from its development machine.")
    ] = False,
) -> None:
    """Show the results in a web browser."""
    if example and results != DEFAULT_RESULTS:
        raise UserError("--example cannot go with --results: both choose the results folder. Leave one out.")
    if results.exists() and not results.is_dir():
        raise UserError(f"--results is {results}, which is a file. Give the results folder.")
    bound = _require_free(address, port)
    token = secrets.token_urlsafe(24)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STREAMLIT_")}
    shown = example_results() if example else results
    environment |= {TOKEN_VARIABLE: token, RESULTS_VARIABLE: str(shown.resolve())}
    print(directions(bound, port, token), flush=True)
    # Streamlit prints a line before it stops, and keeps serving if that fails because the reader has gone.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    folder = root() / "portal"
    command = [sys.executable, str(folder / "serve.py"), "run", str(folder / "app.py")]
    command += [f"--server.address={bound}", f"--server.port={port}", *STREAMLIT_OPTIONS]
    os.execve(sys.executable, command, environment)


def directions(address: Address, port: int, token: str) -> str:
    host = LOOPBACK if address.is_unspecified else f"[{address}]" if address.version == 6 else str(address)
    path = f"{port}/?token={token}"
    lines = [f"Open http://{socket.gethostname() if address.is_unspecified else host}:{path}"]
    lines.append(f"From a laptop, first run: ssh -N -L {port}:{host}:{port} {_login()}")
    if address.is_unspecified or host != LOOPBACK:
        lines[-1] += f", and then open http://{LOOPBACK}:{path}"
    if not address.is_loopback:
        lines.append("Other machines can reach this address, and the token and the results travel unencrypted.")
    return "\n".join([*lines, "Ctrl-C stops the portal."])


def _require_free(text: str, port: int) -> Address:
    try:
        address = ip_address(LOOPBACK if text == "localhost" else text)
    except ValueError:
        raise UserError(
            f"--address is '{text}'. Give one of this machine's IP addresses, or 0.0.0.0 for all."
        ) from None
    try:
        # This reuses the address as the server does, so that the connections of a portal just stopped do not count.
        socket.create_server(
            (str(address), port), family=socket.AF_INET6 if address.version == 6 else socket.AF_INET
        ).close()
    except OSError as error:
        place = "" if str(address) == LOOPBACK else f" of {address}"
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--address"
        cause = os.strerror(error.errno or 0)
        raise UserError(f"Cannot listen on port {port}{place}: {cause}. Choose another with {option}.") from error
    return address


def _login() -> str:
    try:
        return f"{getpass.getuser()}@{socket.gethostname()}"
    except KeyError, OSError:
        return socket.gethostname()
