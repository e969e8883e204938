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
        @_disfavoredOverload var method: Request.Method? { get }
        @_disfavoredOverload var options: [Request.Option]? { get }
        @_disfavoredOverload var baseURL: String { get }
    }
}

private let noURL = URL(fileURLWithPath: "/")

// `#expect` can still pick a disfavoured member, so these defaults return the values of the real members.
extension WebService._NearMembers where Self: Endpoint {
    @_disfavoredOverload public var headers: [String: String]? { headers as [String: String] }
    @_disfavoredOverload public var method: String { (method as Request.Method).rawValue }
    @_disfavoredOverload public var apiVersion: String { (apiVersion as String?) ?? "" }
    @_disfavoredOverload public var baseURL: URL { (baseURL as URL?) ?? noURL }
}

extension WebService._OtherNearMembers where Self: Endpoint {
    @_disfavoredOverload public var headers: Request.Headers { Request.Headers(headers as [String: String]) }
    @_disfavoredOverload public var method: Request.Method? { method as Request.Method }
    @_disfavoredOverload public var options: [Request.Option]? { nil }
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
