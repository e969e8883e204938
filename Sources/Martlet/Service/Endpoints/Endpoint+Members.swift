extension WebService {
    /// Lets ``Endpoint`` see each member with the type that it was written with. Do not use it yourself.
    ///
    /// To Swift, `let parameters: Filter` is not the `parameters` that `Endpoint` asks for, and it would use the
    /// default with no warning. These requirements have the same names, and take any type.
    public protocol _EndpointMembers {
        associatedtype _Path
        associatedtype _Method
        associatedtype _Parameters
        associatedtype _Query = Void
        associatedtype _Body = Void
        associatedtype _Headers
        associatedtype _Options
        associatedtype _APIVersion
        associatedtype _BaseURL
        associatedtype _Decoded
        associatedtype _LabelledOutput = Never

        // With a plain `get`, a member that is lazy or throws would go unseen.
        var path: _Path { mutating get throws }
        var method: _Method { mutating get throws }
        var parameters: _Parameters { mutating get throws }
        var query: _Query { mutating get throws }
        var body: _Body { mutating get throws }
        var headers: _Headers { mutating get throws }
        var options: _Options { mutating get throws }
        var apiVersion: _APIVersion { mutating get throws }
        var baseURL: _BaseURL { mutating get throws }

        func decode(_ response: Response) throws -> _Decoded
        func decode(response: Response) throws -> _LabelledOutput
    }
}

// In an extension of `Endpoint`, these defaults would hide an endpoint's own member from generic code.
extension WebService._EndpointMembers where _Query == Void {
    public var query: Void { () }
}

extension WebService._EndpointMembers where _Body == Void {
    public var body: Void { () }
}

extension WebService._EndpointMembers where _LabelledOutput == Never {
    @_disfavoredOverload public func decode(response: Response) throws -> Never {
        throw ServiceError.invalid("\(Self.self) has no decode(response:); call decode(_:)")
    }
}

extension WebService._EndpointMembers {
    static func misdeclared(_ name: String, as wanted: String) -> ServiceError {
        .invalid("Declare \(Self.self).\(name) as \(wanted); rename it if it means something else")
    }
}
