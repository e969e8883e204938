import Foundation

extension JSON: Codable {
    public init(from decoder: any Decoder) throws {
        if let own = decoder as? ModelDecoder ?? (decoder as? LenientDecoder)?.strict {
            self = own.json
            return
        }
        // Other decoders recurse, with large frames. This depth still fits the 512 KiB stack of Apple's worker threads.
        guard decoder.codingPath.count < Self.maxCodableDepth else {
            throw DecodingError.dataCorrupted(.init(codingPath: decoder.codingPath, debugDescription: Self.tooDeep))
        }
        let container = try decoder.singleValueContainer()
        if let scalar = Self.scalar(in: container) {
            self = scalar
        } else if (try? decoder.unkeyedContainer()) != nil {
            self.init(try container.decode([JSON].self))
        } else {
            self.init(try container.decode([String: JSON].self))
        }
    }

    public func encode(to encoder: any Encoder) throws {
        if (encoder as? ModelEncoder)?.writeVerbatim(self) != true { try encodeParts(to: encoder) }
    }

    /// Encodes through `Encoder`'s containers, which cannot keep the order of keys or the exact digits of a number.
    func encodeParts(to encoder: any Encoder) throws {
        guard encoder.codingPath.count < Self.maxCodableDepth else {
            throw EncodingError.invalidValue(
                self, .init(codingPath: encoder.codingPath, debugDescription: Self.tooDeep))
        }
        var container = encoder.singleValueContainer()
        switch storage {
        case .null: try container.encodeNil()
        case .bool(let value): try container.encode(value)
        case .string(let text): try container.encode(text)
        case .array(let elements): try container.encode(elements)
        case .object: try container.encode(object ?? [:])
        case .number(let text):
            if let whole = Int64(text) {
                try container.encode(whole)
            } else if let decimal, JSON(double ?? .nan) != self {
                // A `Double` would change the number's value.
                try container.encode(decimal)
            } else {
                try container.encode(Double(text) ?? .nan)
            }
        }
    }

    private static let maxCodableDepth = 128
    private static let tooDeep = "JSON inside a model nests deeper than \(maxCodableDepth) levels"

    private static func scalar(in container: any SingleValueDecodingContainer) -> JSON? {
        if container.decodeNil() { return JSON.null }
        if let text = try? container.decode(String.self) { return JSON(text) }
        if let value = try? container.decode(Bool.self) { return JSON(value) }
        guard let double = try? container.decode(Double.self) else { return Optional.none }
        // A `Decimal` holds more digits but has a narrower range, so it is used only if it agrees with the `Double`.
        guard let decimal = try? container.decode(Decimal.self), Double(decimal.description) == double else {
            return JSON(double)
        }
        return JSON(floatText: decimal.description)
    }
}
