import Foundation

/// Follows redirects by RFC 9110 §15.4, the same way on every transport.
struct Redirects: Middleware {
    private static let limit: Int = 20

    func send(_ request: Request, next: any Transport) async throws -> Response {
        var request: Request = request
        var hops: Int = 0
        while true {
            let response: Response = try await next.send(request)
            guard request.followsRedirects, [301, 302, 303, 307, 308].contains(response.statusCode),
                let location = response.headers.references(for: "Location").first
            else { return response }
            guard hops < Self.limit else {
                let message: String = "The server redirected more than \(Self.limit) times"
                throw ServiceError(.tooManyRedirects, message, response: response)
            }
            hops += 1
            try Self.redirect(&request, to: location, after: response)
        }
    }

    /// Where a reference in a response leads, if it is safe to go there.
    static func target(_ reference: String, of response: Response, called name: String) throws -> Address {
        do {
            let source = try Address(response.url.absoluteString)
            var target: Address = try source.resolving(reference)
            guard source.scheme == "http" || target.scheme == "https" else {
                throw ServiceError.invalid("It leads from https to http, which is not encrypted")
            }
            target.fragment = target.fragment ?? source.fragment
            return target
        } catch let error as ServiceError {
            throw ServiceError(.status, "The \(name) was not followed. \(error.message)", response: response)
        }
    }

    private static func redirect(_ request: inout Request, to location: String, after response: Response) throws {
        let reference: String = request.handshake == nil ? location : Address.handshakeURL(location)
        let target: Address = try target(reference, of: response, called: "redirect")
        if !Address.origin(request.origin, covers: target.origin) {
            request.headers.removeAll { !HarmlessHeaders.acrossOrigins.contains($0) }
        }
        let turnsPostIntoGet: Bool = response.statusCode <= 302 && request.method == .POST
        if response.statusCode == 303 || turnsPostIntoGet {
            if request.method != .HEAD { request.method = .GET }
            request.body = nil
            request.headers.removeAll(where: HarmlessHeaders.ofBody.contains)
        }
        guard request.body?.isSpent != true else {
            let message: String = "The redirect was not followed. The body is a stream, which cannot be sent again"
            throw ServiceError(.status, message, response: response)
        }
        try request.setURL(target)
    }
}
