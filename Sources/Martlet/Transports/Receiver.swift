import Foundation

/// Takes one reply from a transport, piece by piece, and holds it to the request's limits.
///
/// A transport calls it from one thread or queue at a time.
package final class Receiver {
    private let request: Request
    private let outcome: Promise<Response>
    private var head: Response?
    private var decoder: ContentDecoder?
    private var buffer: ByteBuffer = ByteBuffer()

    package init(_ request: Request, outcome: Promise<Response>) {
        self.request = request
        self.outcome = outcome
    }

    var hasHead: Bool { head != nil }

    /// Takes the head of a reply whose body needs no decoding.
    package func begin(_ response: Response) throws { try begin(response, decoder: nil) }

    func begin(_ response: Response, decoder: ContentDecoder?) throws {
        (head, self.decoder) = (response, decoder)
        let hasBody: Bool = request.method != .HEAD && response.statusCode != 204 && response.statusCode != 304
        guard hasBody, response.headers.contentCodings.isEmpty, response.headers["Transfer-Encoding"] == nil,
            let length = response.headers[Request.Headers.contentLength]?.wholeNumber
        else { return }
        guard length <= request.maxResponseSize else { throw ServiceError.bodyTooLarge(request.maxResponseSize) }
        try buffer.reserve(Int(min(length, 16 << 20)))  // The length is only the server's word.
    }

    package func append(_ bytes: UnsafeRawBufferPointer) throws {
        guard let decoder else { return try store(bytes) }
        decoder.feed(Data(bytes))
        while let piece = try decoder.next() { try piece.withUnsafeBytes(store) }
    }

    private func store(_ bytes: UnsafeRawBufferPointer) throws {
        guard bytes.count <= request.maxResponseSize - buffer.count else {
            throw ServiceError.bodyTooLarge(request.maxResponseSize)
        }
        try buffer.append(bytes)
    }

    /// Ends the exchange, whole if there is no error.
    package func finish(_ error: (any Error)?, metrics: Response.Metrics? = nil) {
        outcome.settle(
            Result {
                if let error { throw error }
                guard var response = head.taken() else {
                    throw ServiceError(.connection, "The connection closed before the reply's head was whole")
                }
                try decoder?.finish()
                (response.data, response.metrics) = (buffer.take(), metrics)
                return response
            })
    }
}
