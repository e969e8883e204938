import Foundation

extension Response {
    /// The body as the result of a task or an endpoint: `Data` is the body itself, `String` its text, `URL` a
    /// download's file, and any other type a model.
    func output<Output: Decodable>(_ type: Output.Type) throws -> Output {
        if type == Data.self || type == Data?.self && !data.isEmpty { return forceCast(try parse { data }) }
        if type == String.self || type == String?.self && !data.isEmpty && (try? json())?.isNull != true {
            return forceCast(try jsonStringOrText())
        }
        if let fileURL, type == URL.self || type == URL?.self { return forceCast(fileURL) }
        return try decode(type)
    }

    /// A body that is one JSON string loses its quotes and escapes.
    private func jsonStringOrText() throws -> String {
        let text = try text()
        return text.trimmed.begins(with: "\"") ? (try? decode(String.self)) ?? text : text
    }
}
