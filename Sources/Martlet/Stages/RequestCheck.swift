/// Runs beneath users' middleware. It validates the request, which middleware may have changed, and fills in the
/// response's request and coding, which middleware needs for decoding.
struct RequestCheck: Middleware {
    let coding: JSONCoding

    func send(_ request: Request, next: any Transport) async throws -> Response {
        do {
            var response = try await next.send(Self.checked(request))
            response.fillIn(request: request, coding: coding)
            return response
        } catch let error as ServiceError {
            throw error.hidingSecrets(of: request)
        }
    }

    @inline(never)
    private static func checked(_ original: Request) throws -> Request {
        do { return try original.validated() } catch { throw error.markedUnsent(in: original.record) }
    }
}
