import Foundation

/// What an endpoint says to send. Each member is read once, and its type alone decides whether it is sent or refused.
struct EndpointParts {
    let path: String
    let method: Request.Method
    let apiVersion: String?
    let baseURL: URL?
    var parameters: Any?
    /// The headers, the query, the body and the options, so that the later wins.
    var options: [Request.Option]
}

extension Endpoint {
    func parts(adding options: [Request.Option]) throws -> EndpointParts {
        var endpoint = self
        // A refining protocol's member stands beside the endpoint's own if their types differ, and both are sent.
        var parts: EndpointParts = try endpoint.ownParts(
            inheritedHeaders: _Headers.self == [String: String].self ? [:] : headers,
            inheritedOptions: _Options.self == [Request.Option].self ? [] : self.options, adding: options)
        guard _Parameters.self != [String: Any]?.self, let inherited: [String: Any] = parameters else { return parts }
        guard let own = (parts.parameters ?? [String: Any]()) as? [String: Any] else {
            throw Self.misdeclared("parameters", as: "a dictionary, to be sent beside its protocol's parameters")
        }
        parts.parameters = inherited.merging(own) { _, own in own }
        return parts
    }
}

// Here each name means the member as it was written.
extension WebService._EndpointMembers {
    private static var namedValues: String { "a dictionary, an Encodable model or [URLQueryItem]" }

    fileprivate mutating func ownParts(
        inheritedHeaders: [String: String], inheritedOptions: [Request.Option], adding added: [Request.Option]
    ) throws -> EndpointParts {
        let ownHeaders: [String: String]? = try Self.optional(headers, "headers", "[String: String]")
        let ownOptions: [Request.Option]? = try Self.optional(options, "options", "[Request.Option]")
        let explicit: [Request.Option] = inheritedOptions + (ownOptions ?? []) + added

        var all: [Request.Option] = [.Headers(inheritedHeaders.merging(ownHeaders ?? [:]) { _, own in own })]
        if !isPlain(_Query.self), let query = try Self.namedValues(query, "query") {
            all.append(.Query(Request.Payload(value: query)))
        }
        if !isPlain(_Body.self), !explicit.contains(where: \.isBody), let body = try Self.bodyOption(body) {
            if case .BodyJSON = body, explicit.asksForForm {
                throw Self.misdeclared("body", as: "parameters to send a form, since a body is sent as JSON")
            }
            all.append(body)
        }
        return try EndpointParts(
            path: Self.exactly(path, "path", "String"), method: Self.exactly(method, "method", "Request.Method"),
            apiVersion: Self.exactly(apiVersion, "apiVersion", "String?"),
            baseURL: Self.exactly(baseURL, "baseURL", "URL?"), parameters: Self.namedValues(parameters, "parameters"),
            options: all + explicit)
    }

    private static func exactly<Own, Wanted>(_ member: Own, _ name: String, _ wanted: String) throws -> Wanted {
        guard Own.self == Wanted.self else { throw misdeclared(name, as: wanted) }
        return forceCast(member)
    }

    private static func optional<Own, Wanted>(_ member: Own, _ name: String, _ wanted: String) throws -> Wanted? {
        guard Own.self == Wanted.self || Own.self == Wanted?.self else { throw misdeclared(name, as: wanted) }
        return member as? Wanted
    }

    private static func namedValues(_ member: Any, _ name: String) throws -> Any? {
        guard let value = unwrapped(member) else { return nil }
        let type = type(of: value)
        guard isEncodable(value), !isPlain(type), type != Data.self, type != URL.self else {
            throw misdeclared(name, as: namedValues + advice(for: value))
        }
        return value
    }

    private static func bodyOption(_ member: Any) throws -> Request.Option? {
        guard let value = unwrapped(member) else { return nil }
        if type(of: value) == Data.self { return .Body(forceCast(value)) }
        // A URL would go out as a JSON string, and not as the file that it names.
        guard isEncodable(value), type(of: value) != URL.self else {
            let wanted = "an Encodable model, a dictionary, an array, JSON or Data\(advice(for: value))"
            throw misdeclared("body", as: wanted + ", or send it with a body option such as .BodyFile or .Multipart")
        }
        return .BodyJSON(Request.Payload(value: value))
    }
}

/// Whether a `body` or a `query` of this type is the endpoint's own data, such as a comment's text or a search term.
private func isPlain(_ type: Any.Type) -> Bool {
    if let optional = type as? any OptionalValue.Type { return isPlain(optional.wrappedType) }
    return type == Void.self || type == Bool.self || type is any StringProtocol.Type || type is any Numeric.Type
}

private func unwrapped(_ value: Any) -> Any? {
    guard type(of: value) is any OptionalValue.Type else { return value }
    return (value as? any OptionalValue)?.wrapped.flatMap(unwrapped)
}

/// A dictionary's or an array's own values are checked as they are encoded.
private func isEncodable(_ value: Any) -> Bool { value is any Encodable || value is [String: Any?] || value is [Any?] }

private func advice(for value: Any) -> String {
    isEncodable(value) ? "" : " (a model whose target's default isolation is the main actor needs nonisolated)"
}

extension [Request.Option] {
    fileprivate var asksForForm: Bool {
        for case .ParameterEncoding(let encoding) in reversed() { return encoding == .Percent }
        return false
    }
}
