import Foundation

/// One event of a `text/event-stream`.
public struct ServerSentEvent: Sendable, Hashable, CustomStringConvertible {
    /// The `event` field; `message` if there was none.
    public var type: String
    /// The `data` lines, joined by line feeds.
    public var data: String
    /// The last `id` that the stream gave, with this event or before it.
    public var id: String?
    /// The last `retry` that the stream gave, with this event or before it. It does not count for equality.
    public var retry: Duration?

    /// The stream's head, which has the rules for decoding and the request that an error is about.
    var response: Response?

    /// An event for a test to expect or to play.
    public init(type: String = "message", data: String, id: String? = nil) {
        self.type = type
        self.data = data
        self.id = id
    }

    /// Decodes a model from ``data``, by the service's ``WebService/coding``.
    public func decode<Model: Decodable>(_ type: Model.Type = Model.self) throws -> Model {
        let bytes = Data(data.utf8)
        do {
            return try (response?.coding ?? .standard).decode(type, fromUTF8: bytes)
        } catch let error as ServiceError {
            var failed: Response? = response
            failed?.data = bytes
            throw ServiceError(error.kind, error.message, response: failed, underlyingError: error.underlyingError)
                .about(response?.request)
        }
    }

    public static func == (left: Self, right: Self) -> Bool {
        left.type == right.type && left.data == right.data && left.id == right.id
    }

    public func hash(into hasher: inout Hasher) { hasher.combine([type, data, id]) }

    public var description: String { "\(type): \(data)" }
}
