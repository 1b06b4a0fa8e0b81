"""What a client makes of a server that keeps to gRPC's wire format, and to nothing more."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

from seedwire.net import rpc, tls
from seedwire.net.channels import Channels, Unreachable
from seedwire.v1.charter_pb2 import Card
from seedwire.v1.node_pb2 import DescribeRequest, DescribeResponse


def ask_a_server_that_sends(replies):
    key, certificate = tls.new_certificate("node1")
    methods = {rpc.DESCRIBE.name: grpc.unary_stream_rpc_method_handler(lambda *_: iter(replies))}
    handler = grpc.method_handlers_generic_handler(rpc.DESCRIBE.service, methods)
    server = grpc.server(ThreadPoolExecutor(1), handlers=[handler])
    credentials = grpc.ssl_server_credentials([(key.encode(), certificate.encode())])
    port = server.add_secure_port("127.0.0.1:0", credentials)
    server.start()
    try:
        with closing(Channels()) as channels:
            card = Card(address=f"127.0.0.1:{port}", certificate=certificate)
            return channels.call(card, rpc.DESCRIBE, DescribeRequest()).result()
    finally:
        server.stop(None).wait()


def test_a_message_with_no_fields_is_an_answer():
    assert ask_a_server_that_sends([b""]) == DescribeResponse()


@pytest.mark.parametrize("replies", [[], [b"\xff"]], ids=["no message", "malformed"])
def test_success_without_a_message_is_no_answer(replies):
    with pytest.raises(Unreachable):
        ask_a_server_that_sends(replies)
