import Foundation

// These are outside the JSON layer because they throw `ServiceError`.
extension JSON {
    /// Parses a document in UTF-8, UTF-16 or UTF-32, with or without a byte-order mark.
    ///
    /// - Throws: A ``ServiceError`` of kind `decoding` that gives the line and column.
    public init(data: Data) throws {
        self = try withServiceErrors {
            try JSONScanner.checkSize(of: data)
            return try JSON.parse(Charset.utf8JSON(data, label: nil))
        }
    }

    /// The value as UTF-8 text.
    ///
    /// - Throws: A ``ServiceError`` for NaN, an infinity, or nesting deeper than 512.
    public func data(pretty: Bool = false) throws -> Data {
        try withServiceErrors { try JSONWriter.write(self, pretty: pretty, strict: true) }
    }

    /// Decodes a model from this value. By default, a value that a service has received follows that service's
    /// ``WebService/coding``, and any other the standard rules.
    public func decode<Model: Decodable>(_ type: Model.Type = Model.self, coding: JSONCoding? = nil) throws
        -> Model
    {
        try (coding ?? self.coding ?? .standard).decode(type, fromUTF8: data())
    }
}

extension JSONCoding {
    /// Decodes a model from JSON that is not a whole response, such as one message.
    public func decode<Model: Decodable>(_ type: Model.Type, fromUTF8 data: Data) throws -> Model {
        try withServiceErrors { try read(type, fromUTF8: data) }
    }

    /// A model as JSON.
    public func encode(_ model: any Encodable) throws -> Data { try encode(model, at: []) }

    /// `path` is the model's position within the parameters, for error messages.
    func encode(_ model: any Encodable, at path: @autoclosure () -> [PathStep], isForForm: Bool = false) throws -> Data
    {
        try withServiceErrors { try write(model, at: path, isForForm: isForForm) }
    }
}
