import Foundation

#if os(Linux)
    /// Sends through `CurlTransport` the requests that Linux's `URLSession` cannot handle.
    ///
    /// All of a process's sessions read request bodies on one queue, so waiting for a body stream would block them all.
    /// They also decompress every response.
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

        /// Sends a request through `session` if possible, and otherwise through curl.
        func send(_ request: Request, session: (Request) async throws -> Response) async throws -> Response {
            if request.sendsStream || request.decompression == false { return try await curl.send(request) }
            do {
                return try await session(request)
            } catch let error as ServiceError where error.kind == .decoding {
                // The body had to stay compressed, or its `Content-Encoding` is wrong. That could not be known before
                // the response, so fetch it again through curl if the method is safe.
                guard request.method.isSafe else { throw error }
                do { return try await curl.send(request) } catch var error as ServiceError {
                    error.isUnsent = false
                    throw error
                }
            }
        }
    }
#endif
