import Foundation

/// Takes one reply from a transport, piece by piece, and holds it to the request's limits.
///
/// A transport calls it from one thread or queue at a time.
package final class Receiver {
    private let request: Request
    private let outcome: Promise<Response>
    private var head: Response?
    private var buffer: ByteBuffer = ByteBuffer()

    package init(_ request: Request, outcome: Promise<Response>) {
        self.request = request
        self.outcome = outcome
    }

    var hasHead: Bool { head != nil }

    package func begin(_ response: Response) throws {
        head = response
        let hasBody: Bool = request.method != .HEAD && response.statusCode != 204 && response.statusCode != 304
        guard hasBody, response.headers.contentCodings.isEmpty, response.headers["Transfer-Encoding"] == nil,
            let length = response.headers[Request.Headers.contentLength]?.wholeNumber
        else { return }
        guard length <= request.maxResponseSize else { throw ServiceError.bodyTooLarge(request.maxResponseSize) }
        try buffer.reserve(Int(min(length, 16 << 20)))  // The length is only the server's word.
    }

    package func append(_ bytes: UnsafeRawBufferPointer) throws {
        guard bytes.count <= request.maxResponseSize - buffer.count else {
            throw ServiceError.bodyTooLarge(request.maxResponseSize)
        }
        try buffer.append(bytes)
    }

    /// Ends the exchange, whole if there is no error.
    package func finish(_ error: (any Error)?) {
        if let error {
            outcome.settle(.failure(error))
        } else if var response = head.taken() {
            response.data = buffer.take()
            outcome.settle(.success(response))
        } else {
            outcome.settle(
                .failure(ServiceError(.connection, "The connection closed before the reply's head was whole")))
        }
    }
}
