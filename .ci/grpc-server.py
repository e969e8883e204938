"""A gRPC server in cleartext, with grpcio's default settings. Its messages are plain bytes, so it needs no protobuf.

Usage: grpc-server.py PORT

/test.Echo/Once    returns the message
/test.Echo/Words   streams the message's words, and fails with DATA_LOSS at the word "lose"
/test.Echo/Each    returns each message of a stream as it comes
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc


def words(request, context):
    for word in request.split():
        if word == b"lose":
            context.abort(grpc.StatusCode.DATA_LOSS, "The rest is gone")
        yield word


server = grpc.server(ThreadPoolExecutor(8))
methods = {
    "Once": grpc.unary_unary_rpc_method_handler(lambda request, _: request),
    "Words": grpc.unary_stream_rpc_method_handler(words),
    "Each": grpc.stream_stream_rpc_method_handler(lambda requests, _: requests),
}
server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("test.Echo", methods)])
server.add_insecure_port(f"127.0.0.1:{sys.argv[1]}")
server.start()
server.wait_for_termination()
