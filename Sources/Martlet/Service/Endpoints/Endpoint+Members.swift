import Foundation

// Combines an endpoint's real members with its near misses: members of the right name and a slightly wrong type. A near
// miss that the endpoint already uses for something else is ignored.

private typealias Member = (name: String, value: Any)

extension WebService._NearMembers {
    fileprivate var plainParameters: [String: Any] { parameters }
    fileprivate var optionalHeaders: [String: String]? { headers }
    fileprivate var nearMembers: [Member] { [("method", method), ("apiVersion", apiVersion), ("baseURL", baseURL)] }
}

extension WebService._OtherNearMembers {
    fileprivate var optionalParameters: [String: Any]? { parameters }
    fileprivate var optionalOptions: [Request.Option]? { options }
    fileprivate var otherNearMembers: [Member] {
        [("method", method as Any), ("headers", headers), ("baseURL", baseURL)]
    }
}

/// Prevents endless recursion when an endpoint's `decode(response:)` calls the default `decode(_:)`, which would call
/// it back.
private enum LabelledDecoding {
    @TaskLocal static var running: ObjectIdentifier?
}

extension Endpoint {
    var givenOptions: [Request.Option] { options + (optionalOptions ?? []) }

    var givenHeaders: [String: String] { headers.merging(optionalHeaders ?? [:]) { _, near in near } }

    var givenParameters: [String: Any]? {
        let real: [String: Any]? = parameters
        // If the value type is `Any`, the optional near member is the real `parameters`, so do not compute it twice.
        let optional: [String: Any]? = _OptionalParameterValue.self == Any.self ? nil : optionalParameters
        let near: [String: Any] = optional ?? plainParameters
        guard !near.isEmpty, !givenOptions.contains(where: { $0.carries(near) }) else { return real }
        return (real ?? [:]).merging(near) { _, near in near }
    }

    /// What the endpoint's own `decode(response:)` makes of a response; nil if it has none that gives its output.
    public func _decodeByLabel(_ response: Response) throws -> Output? {
        let type = ObjectIdentifier(Self.self)
        guard _LabelledOutput.self == Output.self, LabelledDecoding.running != type else { return nil }
        return try LabelledDecoding.$running.withValue(type) { try decode(response: response) } as? Output
    }

    /// Refuses a `decode(response:)` that gives a model while `Output` was left as JSON.
    func checkOutput() throws {
        let labelled: Any.Type = _LabelledOutput.self
        guard Output.self == JSON.self, labelled != Never.self, labelled != JSON.self else { return }
        throw misdeclared("decode(response:)", as: "decode(_:)")
    }

    /// Refuses a member such as `let apiVersion = "v2"`. Ignoring it would send the request somewhere else unnoticed.
    func checkTypes() throws {
        var members: [Member] = nearMembers + otherNearMembers
        let mirror = Mirror(reflecting: self)
        for case (let name?, let value) in mirror.children where mirror.displayStyle != .enum {
            members.append((name, value))
        }
        for (name, value) in members {
            guard let wanted = neededType(ofIgnored: name, value), !sends("\(value)") else { continue }
            throw misdeclared(name, as: wanted)
        }
    }

    /// The type that an ignored property would need for `Endpoint` to see it; nil if it is not ignored, or means
    /// something else.
    private func neededType(ofIgnored name: String, _ value: Any) -> String? {
        switch name {
        case "apiVersion" where apiVersion == nil:
            return (value as? String)?.isEmpty == false ? "String?" : nil
        case "baseURL" where baseURL == nil:
            let isGiven = (value as? URL)?.isFileURL == false || (value as? String)?.isEmpty == false
            return isGiven && !RequestBuilder.isWholeURL(path) ? "URL?" : nil
        case "headers" where givenHeaders.isEmpty:
            return (value as? Request.Headers)?.isEmpty == false ? "[String: String]" : nil
        case "method" where method == .GET:
            let verb = value as? Request.Method ?? Request.Method((value as? String)?.uppercased() ?? "GET")
            let isVerb = verb.isIdempotent || verb == .POST || verb == .PATCH
            return isVerb && verb != .GET ? "Request.Method" : nil
        default: return nil
        }
    }

    /// Whether the endpoint itself puts this text into its request.
    private func sends(_ text: String) -> Bool {
        var values: [String] = path.pieces(separatedBy: "/") + givenHeaders.values
        values += (givenParameters ?? [:]).values.compactMap { $0 as? String }
        for option in givenOptions {
            if case .Header(_, let value) = option { values.append(value) }
            if case .Query(let query) = option, let fields = query.value as? [String: Any] {
                values += fields.values.compactMap { $0 as? String }
            }
        }
        return values.contains(text)
    }

    private func misdeclared(_ name: String, as wanted: String) -> ServiceError {
        .invalid(
            "Declare \(Self.self).\(name) as \(wanted), or Endpoint cannot see it; rename it if it means something else"
        )
    }
}

extension Request.Option {
    /// Whether the option already sends these parameters. Any body option is assumed to.
    fileprivate func carries(_ parameters: [String: Any]) -> Bool {
        guard case .Query(let query) = self else { return isBody }
        let names: Set<String>? = (query.value as? [String: Any?]).map { Set($0.keys) }
        return names?.isSuperset(of: parameters.keys) == true
    }
}
