import Foundation

/// Runs the network middleware. It records the requests that were really sent for the stages above, and reads into
/// memory any streamed body that they did not ask for.
struct NetworkMiddleware: Middleware {
    let stages: [any Middleware]
    let coding: JSONCoding

    func send(_ request: Request, next: any Transport) async throws -> Response {
        let sent = Locked<[Request]>([])
        let recorder = ClosureMiddleware { request, next in
            sent.withLock { $0.append(request) }
            var response = try await next.send(request)
            if request.wantsStream, response.isSuccess { try Self.makeLive(&response, to: request) }
            return response
        }
        let top = next.wrapped(in: [recorder]).wrapped(inUsers: stages, check: RequestCheck(coding: coding))
        var response = try await top.send(request)
        response.context.insert(Response.Sent(requests: sent.current))
        response.fillIn(request: request, coding: coding)
        try response.checkBodyIsPresent(for: request)
        return response.mustBeCollected(for: request) ? try await response.collected() : response
    }

    /// Network middleware sees a stream, whichever transport has answered.
    private static func makeLive(_ response: inout Response, to request: Request) throws {
        let body = try response.pieces()
        response.stream = request.context[ReceivedByteCount.self]?.counting(body) ?? body
        response.data = Data()
    }
}
