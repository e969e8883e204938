import Foundation

/// Decides, by the request's policy and RFC 9111 §4, between the cache and the network.
struct Caching: Middleware {
    let cache: ResponseCache?
    let keys: KeyRule

    /// The state of one request in the cache stage. It is a class so that a waiting request's async frames stay small.
    private final class Lookup {
        let key: CacheKey
        let requestControl: CacheControl
        let cache: ResponseCache
        let generation: Int
        /// `known` is the stored response. `usable` is the same response, if it may be used for this request.
        var known: StoredResponse?
        var usable: StoredResponse?
        var requested = Date.distantPast

        init(key: CacheKey, requestControl: CacheControl, cache: ResponseCache) {
            self.key = key
            self.requestControl = requestControl
            self.cache = cache
            generation = cache.generation
        }
    }

    /// What a response from the network does to the one that is stored.
    private enum Change {
        case keep
        case remove
        case replace(Response)
    }

    /// A partial response, or a refusal of this particular request, says nothing about the stored response.
    private static let inconclusiveStatuses: Set<Int> = [206, 401, 408, 412, 416, 428, 429, 431]
    private static let conditions = [
        "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since", "Range",
    ]

    func send(_ original: Request, next: any Transport) async throws -> Response {
        var request = original
        guard let lookup = startLookup(for: &request) else { return try await bypass(request, next: next) }
        if let hit = try await answerFromCache(lookup) { return Self.evictable(hit, lookup) }
        let outcome: Result<Response, any Error>
        do {
            outcome = .success(try await lookup.usable == nil ? next.send(request) : revalidate(lookup, next: next))
        } catch {
            outcome = .failure(error)
        }
        // Most responses neither touch a stored one nor can be stored.
        let leavesCacheAlone = try lookup.known == nil && !StoredResponse.canStore(outcome.get())
        return Self.evictable(try await leavesCacheAlone ? outcome.get() : update(lookup, after: outcome), lookup)
    }

    /// Adds the headers that the policy stands for. Returns nil if the request cannot be cached.
    @inline(never)
    private func startLookup(for request: inout Request) -> Lookup? {
        if request.cachePolicy == .reloadIgnoringLocalAndRemoteCacheData {
            for name in [Request.Headers.cacheControl, "Pragma"] {
                request.headers[name] = request.headers[name] ?? "no-cache"
            }
        }
        let requestControl = CacheControl(request.headers)
        // This header asks intermediate caches to revalidate too (§5.2.1.1).
        if request.cachePolicy == .reloadRevalidatingCacheData, request.headers[Request.Headers.cacheControl] == nil {
            request.headers[Request.Headers.cacheControl] = "max-age=0"
        }
        guard let cache, Self.isCacheable(request), !requestControl.has("no-store"), let owner = keys.key(for: request)
        else {
            return nil
        }
        return Lookup(
            key: CacheKey(owner: owner, credentialHeaders: cache.credentialHeaders), requestControl: requestControl,
            cache: cache)
    }

    @inline(never)
    nonisolated(nonsending) private func bypass(_ request: Request, next: any Transport) async throws -> Response {
        if let refusal = try refusal(of: request) { return refusal }
        let response = try await next.send(request)
        if !request.method.isSafe, response.statusCode < 400 { await invalidate(after: response, to: request) }
        return response
    }

    /// Nil if the network must be asked.
    @inline(never)
    nonisolated(nonsending) private func answerFromCache(_ lookup: Lookup) async throws -> Response? {
        lookup.known = await lookup.cache.lookup(lookup.key)
        return try serve(lookup)
    }

    @inline(never)
    private func serve(_ lookup: Lookup) throws -> Response? {
        let request = lookup.key.owner.request
        if let known = lookup.known, known.data.count <= request.maxResponseSize, Self.mayUseStored(for: request) {
            lookup.usable = known
            if Self.canServe(known, to: request, requestControl: lookup.requestControl) {
                return known.response(to: request, at: Date())
            }
        }
        lookup.requested = Date()
        return try refusal(of: request)
    }

    @inline(never)
    private static func evictable(_ original: consuming Response, _ lookup: Lookup) -> Response {
        var response = original
        response.context.insert(
            Response.Eviction { [url = lookup.key.url, weak cache = lookup.cache] in cache?.evict(url) })
        return response
    }

    /// Chooses between the network's outcome and the stored response, and updates the cache to match.
    @inline(never)
    private func update(_ lookup: Lookup, after outcome: Result<Response, any Error>) async throws -> Response {
        let (key, cache, generation) = (lookup.key, lookup.cache, lookup.generation)
        let request = key.owner.request
        if case .success(let response) = outcome, !keys.wasFetched(response, with: key.owner) { return response }
        if let stored = lookup.usable, Self.isServerFailure(outcome),
            stored.mayStandInForError(at: Date(), requestControl: lookup.requestControl)
        {
            return stored.response(to: request, at: Date())
        }
        let response = try outcome.get()
        switch Self.change(to: lookup.known, after: response, to: request) {
        case .keep: break
        case .remove: await cache.store(nil, for: key, since: generation)
        case .replace(let new):
            let replacement = StoredResponse(
                statusCode: new.statusCode, headers: new.headers, data: new.data,
                selector: key.selector(for: new.headers), requested: lookup.requested, received: Date())
            await cache.store(replacement, for: key, since: generation)
        }
        return response
    }

    /// §4.3. A 304 about another version, or to another caller, proves nothing, so the request is then made in full.
    @inline(never)
    private func revalidate(_ lookup: Lookup, next: any Transport) async throws -> Response {
        let key = lookup.key.owner
        let request = key.request
        guard let stored = lookup.usable, request.method == .GET, !stored.conditions.isEmpty else {
            return try await next.send(request)
        }
        var conditional = request
        conditional.headers.replace(with: stored.conditions)
        var response = try await next.send(conditional)
        // Remove the conditions that we added, since a caller who resends this request has no stored response to match
        // them.
        for (name, _) in stored.conditions { response.request?.headers[name] = nil }
        guard response.statusCode == 304 else { return response }
        let updated = stored.updated(by: response)
        let isConfirmed = stored.isConfirmed(by: response.headers) && keys.wasFetched(updated, with: key)
        return isConfirmed ? updated : try await next.send(request)
    }

    private static func change(to known: StoredResponse?, after response: Response, to request: Request) -> Change {
        var candidate = response
        if request.method == .HEAD || response.statusCode == 304 {
            guard let known, response.statusCode == 200 || response.statusCode == 304 else { return .keep }
            guard known.isDescribed(by: response) else { return response.statusCode == 304 ? .keep : .remove }
            candidate = known.updated(by: response)
        }
        if StoredResponse.canStore(candidate) { return .replace(candidate) }
        let isSuperseded = candidate.statusCode < 500 && !inconclusiveStatuses.contains(candidate.statusCode)
        return known != nil && isSuperseded ? .remove : .keep
    }

    /// Bodies are stored whole and decompressed.
    private static func isCacheable(_ request: Request) -> Bool {
        guard request.method == .GET || request.method == .HEAD else { return false }
        return request.acceptsReusedResponse && request.decompression != false
    }

    /// The caller's own conditions and ranges are for the server to answer.
    private static func mayUseStored(for request: Request) -> Bool {
        request.cachePolicy != .reloadIgnoringLocalCacheData
            && request.cachePolicy != .reloadIgnoringLocalAndRemoteCacheData
            && !request.headers.contains { conditions.contains(where: $0.name.equalsIgnoringCase) }
    }

    private static func canServe(_ stored: StoredResponse, to request: Request, requestControl: CacheControl) -> Bool {
        switch request.cachePolicy {
        case .returnCacheDataElseLoad, .returnCacheDataDontLoad: return true
        case .reloadRevalidatingCacheData: return false
        default:
            let pragma: String? = request.headers[Request.Headers.cacheControl] == nil ? request.headers["Pragma"] : nil
            if pragma?.lowercased().listItems().contains("no-cache") == true { return false }
            return stored.isUsable(at: Date(), requestControl: requestControl, assumed: request.cacheLifetime)
        }
    }

    /// Handles a cache miss when the network is forbidden, with an error or a 504 (§5.2.1.7). Nil if the network may be
    /// used.
    @inline(never)
    private func refusal(of request: Request) throws -> Response? {
        guard request.cachePolicy != .returnCacheDataDontLoad else {
            let cause =
                keys.transport.declaredIdentity == nil
                ? "Nothing is cached, since \(type(of: keys.transport)) declares no cacheIdentity"
                : "The cache has no response"
            throw ServiceError(.notCached, "\(cause), and the cache policy forbids the network")
        }
        guard CacheControl(request.headers).has("only-if-cached") else { return nil }
        var response = Response(statusCode: 504, url: request.url)
        response.source = .cache
        return response
    }

    private static func isServerFailure(_ outcome: Result<Response, any Error>) -> Bool {
        switch outcome {
        case .success(let response): [500, 502, 503, 504].contains(response.statusCode)
        case .failure(let error): [.connection, .timedOut].contains((error as? ServiceError)?.kind)
        }
    }

    /// After an unsafe request, removes its URL from the cache, and any same-origin `Location` or `Content-Location`
    /// (§4.4).
    @inline(never)
    private func invalidate(after response: Response, to request: Request) async {
        await cache?.remove(RequestKey.text(of: request.url))
        for reference in response.headers.references(for: "Location")
            + response.headers.references(for: "Content-Location")
        {
            guard let target = try? Address(request.url.absoluteString).resolving(reference),
                target.origin == request.origin,
                let url = try? target.url()
            else { continue }
            await cache?.remove(RequestKey.text(of: url))
        }
    }
}
