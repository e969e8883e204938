import Foundation

extension ServiceSocket {
    /// One whole message, of text or of bytes.
    public struct Message: Sendable, Equatable, CustomStringConvertible {
        /// Its bytes. Those of a text message are UTF-8.
        public let data: Data

        let isText: Bool
        /// The handshake's response, for its coding and its request; nil unless the message was received.
        var response: Response?

        /// The text of a text message; nil for a binary one.
        public var text: String? { isText ? String(utf8: data) : nil }

        /// Decodes a model or a ``JSON`` by the service's ``WebService/coding``, from either kind of message.
        public func decode<Model: Decodable>(_ type: Model.Type = Model.self) throws -> Model {
            do { return try (response?.coding ?? .standard).decode(type, fromUTF8: data) } catch {
                var failed: Response? = response
                failed?.data = data
                throw error.annotated(decoding: failed)
            }
        }

        /// The message as JSON.
        public func json() throws -> JSON { try decode() }

        /// The kind and size only, since the contents may hold secrets.
        public var description: String { "\(isText ? "text" : "binary") message of \(data.count) bytes" }

        public static func == (left: Self, right: Self) -> Bool {
            left.isText == right.isText && left.data == right.data
        }
    }
}
