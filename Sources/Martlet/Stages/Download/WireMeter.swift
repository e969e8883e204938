/// Counts a download's bytes beneath the network middleware. If that changes their number, as by decrypting them, the
/// file's size no longer says where to resume, nor the head where to end.
struct WireMeter: Middleware {
    /// Stands in the request's context.
    final class Reading: Sendable {
        /// Nil while no meter has seen a body.
        fileprivate let count = Locked<Int64?>(nil)

        func differs(from written: Int64) -> Bool { (count.current ?? written) != written }
    }

    func send(_ request: Request, next: any Transport) async throws -> Response {
        var response: Response = try await next.send(request)
        guard let reading = request.context[Reading.self] else { return response }
        reading.count.withLock { $0 = Int64(response.data.count) }
        response.stream = response.stream?.watched(progress: { size in reading.count.withLock { $0 = size } })
        return response
    }
}
