/// Runs beneath users' middleware. It validates the request, which middleware may have changed, and fills in the
/// response's request and coding, which middleware needs for decoding.
struct RequestCheck: Middleware {
    let coding: JSONCoding

    func send(_ request: Request, next: any Transport) async throws -> Response {
        do {
            var response = try await next.send(request.validated())
            response.fillIn(request: request, coding: coding)
            return response
        } catch let error as ServiceError {
            throw error.hidingSecrets(of: request)
        }
    }
}
