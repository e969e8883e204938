import Foundation

// To Swift, `var headers: [String: String]?` is not the `headers` that `Endpoint` asks for. It would use the default,
// with no warning. So `Endpoint` inherits these protocols, which ask for the same names with the types that people
// write by mistake. Their members are disfavoured, so that no call picks one over the real member.

extension WebService {
    /// Lets ``Endpoint`` see members of nearly the right type. Do not use it yourself.
    public protocol _NearMembers {
        associatedtype _ParameterValue = Never
        associatedtype _LabelledOutput = Never

        @_disfavoredOverload var parameters: [String: _ParameterValue] { get }
        @_disfavoredOverload var headers: [String: String]? { get }
        @_disfavoredOverload var method: String { get }
        @_disfavoredOverload var apiVersion: String { get }
        @_disfavoredOverload var baseURL: URL { get }
        func decode(response: Response) throws -> _LabelledOutput
    }

    /// More of the same, since a protocol can ask for a name only once. Do not use it yourself.
    public protocol _OtherNearMembers {
        associatedtype _OptionalParameterValue = Any

        @_disfavoredOverload var parameters: [String: _OptionalParameterValue]? { get }
        @_disfavoredOverload var headers: Request.Headers { get }
        @_disfavoredOverload var baseURL: String { get }
    }
}

private let noURL = URL(fileURLWithPath: "/")

// `#expect` can pick a disfavoured member all the same, so these defaults tell what the real ones do.
extension WebService._NearMembers where Self: Endpoint {
    @_disfavoredOverload public var headers: [String: String]? { headers as [String: String] }
    @_disfavoredOverload public var method: String { (method as Request.Method).rawValue }
    @_disfavoredOverload public var apiVersion: String { (apiVersion as String?) ?? "" }
    @_disfavoredOverload public var baseURL: URL { (baseURL as URL?) ?? noURL }
}

extension WebService._OtherNearMembers where Self: Endpoint {
    @_disfavoredOverload public var headers: Request.Headers { Request.Headers(headers as [String: String]) }
    @_disfavoredOverload public var baseURL: String { (baseURL as URL?)?.absoluteString ?? "" }
}

extension WebService._NearMembers where _ParameterValue == Never {
    @_disfavoredOverload public var parameters: [String: Never] { [:] }
}

extension WebService._NearMembers where _LabelledOutput == Never {
    @_disfavoredOverload public func decode(response: Response) throws -> Never {
        throw ServiceError.invalid("\(Self.self) has no decode(response:); call decode(_:)")
    }
}

private typealias Member = (name: String, value: Any)

extension WebService._NearMembers {
    fileprivate var plainParameters: [String: Any] { parameters }
    fileprivate var optionalHeaders: [String: String]? { headers }
    fileprivate var nearMembers: [Member] {
        [("method", method.uppercased()), ("apiVersion", apiVersion), ("baseURL", baseURL)]
    }
}

extension WebService._OtherNearMembers {
    fileprivate var optionalParameters: [String: Any]? { parameters }
    fileprivate var otherNearMembers: [Member] { [("headers", headers), ("baseURL", baseURL)] }
}

/// A `decode(response:)` may itself call the default `decode(_:)`, which must then not call it back.
private enum LabelledDecoding {
    @TaskLocal static var isRunning: Bool = false
}

extension Endpoint {
    /// The parameters, whatever kind of dictionary they were declared as.
    var givenParameters: [String: Any]? {
        if let parameters: [String: Any] = parameters { return parameters }
        let near: [String: Any] = optionalParameters ?? plainParameters
        // An endpoint that has a body of its own may keep that body's values under this name.
        return near.isEmpty || options.contains(where: \.isBody) ? nil : near
    }

    var givenHeaders: [String: String] { headers.isEmpty ? optionalHeaders ?? [:] : headers }

    /// What the endpoint's own `decode(response:)` makes of a response; nil if it has none that gives its output.
    func decodeByLabel(_ response: Response) throws -> Output? {
        guard _LabelledOutput.self == Output.self, !LabelledDecoding.isRunning else { return nil }
        return try LabelledDecoding.$isRunning.withValue(true) { try decode(response: response) } as? Output
    }

    /// Refuses a `decode(response:)` that gives a model while `Output` was left as JSON.
    func checkOutput() throws {
        let labelled: Any.Type = _LabelledOutput.self
        guard Output.self == JSON.self, labelled != Never.self, labelled != JSON.self else { return }
        throw ServiceError.invalid("Declare \(Self.self).decode(response:) as decode(_:), or Endpoint cannot see it")
    }

    /// Refuses a member such as `let apiVersion = "v2"`. Ignoring it would send the request somewhere else unnoticed.
    func checkTypes() throws {
        var members: [Member] = nearMembers + otherNearMembers
        let mirror = Mirror(reflecting: self)
        for case (let name?, let value) in mirror.children where mirror.displayStyle != .enum {
            members.append((name, value))
        }
        for (name, value) in members {
            guard let wanted = neededType(ofIgnored: name, value) else { continue }
            throw ServiceError.invalid("Declare \(Self.self).\(name) as \(wanted), or Endpoint cannot see it")
        }
    }

    /// The type that a property must have to count; nil if it counts already, or means something else.
    private func neededType(ofIgnored name: String, _ value: Any) -> String? {
        switch name {
        case "apiVersion" where apiVersion == nil:
            return (value as? String)?.isEmpty == false ? "String?" : nil
        case "baseURL" where baseURL == nil:
            let isGiven: Bool = (value as? URL)?.isFileURL == false || (value as? String)?.isEmpty == false
            return isGiven ? "URL?" : nil
        case "headers" where givenHeaders.isEmpty:
            return (value as? Request.Headers)?.isEmpty == false ? "[String: String]" : nil
        case "method" where method == .GET:
            let verb: String? = (value as? Request.Method)?.rawValue ?? value as? String
            return ["HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"].contains(verb) ? "Request.Method" : nil
        default: return nil
        }
    }
}
