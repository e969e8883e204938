import Foundation

/// Follows redirects by RFC 9110 §15.4, the same way on every transport.
struct Redirects: Middleware {
    /// What one redirect does to a request.
    struct Hop: Sendable {
        let target: Address
        let becomesGet: Bool

        fileprivate func apply(to request: inout Request) throws {
            var redirected: Request.Redirected =
                request.context[Request.Redirected.self] ?? .init(first: request.keptForMasking)
            if try request.move(to: target) { redirected.hasLeftOrigin = true }
            request.context.insert(redirected)
            if becomesGet {
                if request.method != .HEAD { request.method = .GET }
                request.body = nil
                request.headers.removeAll(where: HarmlessHeaders.ofBody.contains)
            }
        }
    }

    private static let limit = 20

    func send(_ original: Request, next: any Transport) async throws -> Response {
        var request = original
        var hops = try Self.skipAnsweredHops(of: &request)
        while true {
            let response = try await next.send(request)
            guard try Self.follow(response, with: &request, hops: &hops) else { return response }
            original.context[Request.RedirectTrail.self]?.note(hops, of: original)
        }
    }

    /// Advances the request to its last hop if a middleware is resending it from there, and returns the skipped hops.
    @inline(never)
    private static func skipAnsweredHops(of request: inout Request) throws -> [Hop] {
        guard let trail = request.context[Request.RedirectTrail.self] else { return [] }
        let hops = trail.begin(request)
        request.context[Request.RedirectTrail.self] = nil
        for hop in hops { try hop.apply(to: &request) }
        return hops
    }

    /// Turns the request into the next hop's request. Returns false if the response is not a redirect to follow.
    @inline(never)
    private static func follow(_ response: Response, with request: inout Request, hops: inout [Hop]) throws -> Bool {
        guard request.followsRedirects, [301, 302, 303, 307, 308].contains(response.statusCode),
            response.context[RefusedRedirect.self] == nil,
            let location = response.headers.references(for: "Location").first, !location.isEmpty
        else { return false }
        guard hops.count < limit else {
            throw ServiceError(.tooManyRedirects, "The server redirected more than \(limit) times", response: response)
        }
        let hop = try hop(of: request, to: location, after: response)
        try hop.apply(to: &request)
        hops.append(hop)
        return true
    }

    /// Where a reference in a response leads, if it is safe to go there.
    static func target(_ reference: String, of response: Response, called name: String) throws -> Address {
        do {
            let source = try Address(response.url.absoluteString)
            var target = try source.resolving(reference)
            guard source.scheme == "http" || target.scheme == "https" else {
                throw ServiceError.invalid("It leads from https to http, which is not encrypted")
            }
            target.fragment = target.fragment ?? source.fragment
            return target
        } catch let error as ServiceError {
            throw ServiceError(.status, "The \(name) was not followed. \(error.message)", response: response)
        }
    }

    private static func hop(of request: Request, to location: String, after response: Response) throws -> Hop {
        let reference = request.handshake == nil ? location : Address.handshakeURL(location)
        let target = try target(reference, of: response, called: "redirect")
        func refusal(_ reason: String) -> ServiceError {
            let message = "The redirect to \(Redaction.url(target.text())) was not followed. \(reason)"
            return ServiceError(.status, message, response: response)
        }
        let status = response.statusCode
        // Servers use 301 and 302 both for "done, now GET the result" and for "not done, resend it there". For a
        // request that writes, only 302 after POST and 301 after other methods have one usual meaning.
        let isPost = request.method == .POST
        let isUnsafe302 = status == 302 && !request.method.isSafe
        let isAmbiguous = isPost ? status == 301 : isUnsafe302
        guard !isAmbiguous else {
            throw refusal("Status \(status) does not say whether to send the \(request.method.rawValue) again")
        }
        let isPost302 = isPost && status == 302
        let becomesGet = status == 303 || isPost302
        guard becomesGet || request.body?.isSpent != true else {
            throw refusal("The body is a stream, which cannot be sent again")
        }
        return Hop(target: target, becomesGet: becomesGet)
    }
}

extension Request {
    /// Points the request at a link in a response, whole or relative. Credentials stay behind, as at a redirect.
    ///
    /// - Throws: A ``ServiceError`` of kind `status` if the link cannot be used, or leads from https to http.
    public mutating func follow(_ link: String, in response: Response) throws {
        try move(to: Redirects.target(link, of: response, called: "link"))
    }

    /// Returns true if the target is another origin, where only harmless headers go along.
    @discardableResult
    fileprivate mutating func move(to target: Address) throws -> Bool {
        let leavesOrigin = !Address.origin(origin, covers: target.origin)
        if leavesOrigin {
            headers.removeAll { !HarmlessHeaders.acrossOrigins.contains($0) }
            context[Credential.self] = nil
        }
        try setURL(target)
        return leavesOrigin
    }
}
