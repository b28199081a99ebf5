import os
import runpy
import socket
import threading
from ipaddress import ip_address
from pathlib import Path
from unittest.mock import Mock

import pytest
from streamlit import config, net_util
from streamlit.web import cli
from streamlit.web.server.server_util import is_url_from_allowed_origins

from ckptlab.cli.portal import RESULTS_VARIABLE, directions, portal
from ckptlab.errors import UserError
from ckptlab.paths import root


def test_a_page_of_another_origin_causes_no_look_up_of_our_address(monkeypatch):
    look_up = Mock(return_value=None)
    monkeypatch.setattr(net_util, "get_external_ip", look_up)
    monkeypatch.setattr(net_util, "get_internal_ip", look_up)
    monkeypatch.setattr(config, "get_config_files", config.get_config_files)
    monkeypatch.setattr(cli, "main", Mock())
    monkeypatch.setattr(threading, "Thread", Mock())
    assert not is_url_from_allowed_origins("http://other.invalid")
    look_up.assert_called()

    look_up.reset_mock()
    runpy.run_path(str(root() / "portal" / "serve.py"), run_name="__main__")
    assert not is_url_from_allowed_origins("http://other.invalid")
    look_up.assert_not_called()


def test_only_an_address_beyond_loopback_comes_with_a_warning():
    assert "unencrypted" not in directions(ip_address("127.0.0.1"), 8501, "t")
    assert "Open http://[::1]:8501/?token=t" in directions(ip_address("::1"), 8501, "t")
    everywhere = directions(ip_address("0.0.0.0"), 8501, "t")
    assert "unencrypted" in everywhere
    assert "ssh -N -L 8501:127.0.0.1:8501" in everywhere


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"address": "login1"}, "--address is 'login1'"),
        ({"example": True, "results": Path("mine")}, "--example cannot go with --results"),
        ({"results": Path(__file__)}, "which is a file"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(UserError, match=message):
        portal(**options)


def test_the_example_and_another_address_reach_the_server(monkeypatch):
    with socket.create_server(("127.0.0.2", 0)) as free:
        port = free.getsockname()[1]
    for name in ("dup2", "execve"):
        monkeypatch.setattr(os, name, Mock())
    portal(port=port, address="127.0.0.2", example=True)
    _, command, environment = os.execve.call_args.args
    assert "--server.address=127.0.0.2" in command
    assert environment[RESULTS_VARIABLE] == str(root() / "data" / "example")
