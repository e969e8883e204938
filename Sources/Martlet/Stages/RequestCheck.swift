/// Lies beneath users' middleware, which may have changed anything, and may want to decode the response.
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
