import Martlet

/// Compares Martlet's decoder with Foundation's. libFuzzer runs this too, so it imports no test framework.
struct Agreement {
    struct Difference: Error { let ours, theirs: String }

    let setUp: @Sendable (JSONDecoder) -> Void

    /// Returns whether the document decoded.
    @discardableResult
    func check<Model: Decodable>(_ type: Model.Type, _ data: Data, show: (Model) -> String = { "\($0)" }) throws -> Bool
    {
        let decoder = JSONDecoder()
        setUp(decoder)
        var response = Response(url: URL(fileURLWithPath: "/"), data: data)
        response.coding = JSONCoding(decoder: { decoder in
            decoder.dateDecodingStrategy = .deferredToDate
            setUp(decoder)
        })
        let ours = Result { try response.decode(type) }
        let theirs = Result { try decoder.decode(type, from: data) }
        let texts = [ours, theirs].map { result in
            do { return show(try result.get()) } catch { return Self.describe(error) }
        }
        #if !os(Linux)
            // The system's Foundation is of another version, which may word or place an error otherwise.
            if case (.failure, .failure) = (ours, theirs) { return false }
        #endif
        // A text that is no JSON is refused with its line and column, and no DecodingError.
        if texts[0] == Self.refused, case .failure = theirs, (try? JSON(data: data)) == nil { return false }
        guard texts[0].utf8.elementsEqual(texts[1].utf8) else { throw Difference(ours: texts[0], theirs: texts[1]) }
        return (try? ours.get()) != nil
    }

    /// Whether a document is blank, or may hold half of a surrogate pair or a NUL escape, which only Martlet reads.
    static func isBeyondFoundation(_ data: Data) -> Bool {
        let text = String(decoding: data, as: UTF8.self).lowercased()
        if text.allSatisfy(\.isWhitespace) { return true }
        return text.contains("\\u0000")
            || text.contains("\\ud")
                && (try? JSON(data: data))?.description.unicodeScalars.contains("\u{FFFD}") != false
    }

    private static let refused = "refused"

    static func describe(_ error: any Error) -> String {
        if let error = error as? ServiceError { return error.underlyingError.map(describe) ?? refused }
        switch error {
        case DecodingError.keyNotFound(let key, let context):
            return "keyNotFound \(describe(context.codingPath + [key]))"
        case DecodingError.valueNotFound(let type, let context):
            return "valueNotFound \(type) \(describe(context.codingPath))"
        case DecodingError.typeMismatch(let type, let context):
            return "typeMismatch \(type) \(describe(context.codingPath))"
        case DecodingError.dataCorrupted(let context): return "dataCorrupted \(describe(context.codingPath))"
        case EncodingError.invalidValue(_, let context): return "invalidValue \(describe(context.codingPath))"
        default: return "\(error)"
        }
    }

    static func describe(_ path: [any CodingKey]) -> String {
        path.map { "\($0.stringValue)/\($0.intValue.map(String.init) ?? "")" }.joined(separator: " ")
    }
}

struct AnyKey: CodingKey {
    let stringValue: String
    var intValue: Int? { nil }

    init(stringValue: String) { self.stringValue = stringValue }
    init?(intValue: Int) { nil }
}

/// A model that fits any document: it asks for each value as every type, and writes down what it got.
struct Explorer: Decodable, CustomStringConvertible {
    private(set) var description = ""

    init(from decoder: any Decoder) {
        func attempt(_ read: () throws -> Any) {
            do { description += "\(try read()); " } catch {
                // Each decoder has an error of its own for a number that does not fit.
                description += error is DecodingError ? Agreement.describe(error) + "; " : "unfit; "
            }
        }
        let path = decoder.codingPath
        attempt { Agreement.describe(path) }
        let types: [any Decodable.Type] = [
            Bool.self, String.self, Int.self, Int8.self, UInt64.self, Double.self, Float.self, Decimal.self, Int?.self,
        ]
        for type in types { attempt { try decoder.singleValueContainer().decode(type) } }
        guard path.count < 6 else { return }
        attempt {
            let object = try decoder.container(keyedBy: AnyKey.self)
            let keys = object.allKeys.sorted { $0.stringValue < $1.stringValue }
            return try keys.map { "\($0.stringValue): \(try object.decode(Explorer.self, forKey: $0))" }.joined()
        }
        attempt { try [Explorer](from: decoder) }
    }
}
