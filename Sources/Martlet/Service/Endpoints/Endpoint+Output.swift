import Foundation

/// Prevents endless recursion when an endpoint's `decode(response:)` calls the default `decode(_:)`, which would call
/// it back.
private enum LabelledDecoding {
    @TaskLocal static var running: ObjectIdentifier?
}

extension Endpoint {
    /// Decodes a model from the JSON body. `Data` is the body itself, `String` its text, and `URL` a download's file.
    public func decode(_ response: Response) throws -> Output where Output: Decodable {
        try _decodeByLabel(response) ?? response.output(Output.self)
    }

    /// Ignores the body.
    public func decode(_ response: Response) throws -> Output where Output == Void {
        try _decodeByLabel(response) ?? ()
    }

    /// Returns the response itself.
    public func decode(_ response: Response) throws -> Output where Output == Response {
        try _decodeByLabel(response) ?? response
    }

    /// What the endpoint's own `decode(response:)` makes of a response; nil if it has none that gives its output.
    public func _decodeByLabel(_ response: Response) throws -> Output? {
        let type = ObjectIdentifier(Self.self)
        guard _LabelledOutput.self == Output.self, LabelledDecoding.running != type else { return nil }
        return try LabelledDecoding.$running.withValue(type) { try decode(response: response) } as? Output
    }

    /// The endpoint's result. A task that was started inside a `decode(response:)` has inherited its mark, and is no
    /// recursion.
    func output(of response: Response) throws -> Output {
        guard LabelledDecoding.running != nil else { return try decode(response) }
        return try LabelledDecoding.$running.withValue(nil) { try decode(response) }
    }

    /// Refuses a `decode` that would never be called, since it does not return the `Output`.
    func checkOutput() throws {
        guard _Decoded.self == Output.self else { throw Self.misdeclared("decode(_:)", as: "returning \(Output.self)") }
        guard _LabelledOutput.self == Never.self || _LabelledOutput.self == Output.self else {
            throw Self.misdeclared("decode(response:)", as: "decode(_:), returning its Output")
        }
    }
}
