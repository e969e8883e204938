import Foundation

#if os(Linux)
    /// Makes the exchanges that Linux's `URLSession` cannot, on the libcurl that it uses itself.
    ///
    /// All of a process's sessions read request bodies on one queue, where waiting for a stream would stop them all.
    /// And they decompress every response.
    struct CurlFallback: Sendable {
        private let curl: CurlTransport

        /// Nil if a `URLProtocol` of the user's must see every request.
        init?(_ configuration: URLSessionConfiguration) {
            let standard: [AnyClass] = URLSessionConfiguration.default.protocolClasses ?? []
            let isStandard: (AnyClass) -> Bool = { type in standard.contains { $0 == type } }
            guard (configuration.protocolClasses ?? []).allSatisfy(isStandard) else {
                return nil
            }
            curl = CurlTransport(maxConnectionsPerHost: max(configuration.httpMaximumConnectionsPerHost, 1))
        }

        /// Sends a request by `session` if that can do it.
        func send(_ request: Request, session: (Request) async throws -> Response) async throws -> Response {
            if request.sendsStream || request.decompression == false { return try await curl.send(request) }
            do {
                return try await session(request)
            } catch let error as ServiceError where error.kind == .decoding {
                // Only the response has shown that its body must stay as it is, or is not in the coding that it claims.
                guard request.method.isSafe else { throw error }
                return try await curl.send(request)
            }
        }
    }
#endif
