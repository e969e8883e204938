import Martlet
import Testing

/// Martlet's coders against Foundation's, from seeds.
@Suite(.bounded, .serialized) struct DifferentialTests {
    enum Strategy: CaseIterable {
        case plain, snakeCase, seconds, custom

        func setUp(_ decoder: JSONDecoder) {
            switch self {
            case .plain: decoder.dateDecodingStrategy = .deferredToDate
            case .snakeCase:
                decoder.keyDecodingStrategy = .convertFromSnakeCase
                decoder.dateDecodingStrategy = .millisecondsSince1970
            case .seconds:
                decoder.dateDecodingStrategy = .secondsSince1970
                decoder.dataDecodingStrategy = .deferredToData
                decoder.nonConformingFloatDecodingStrategy = .convertFromString(
                    positiveInfinity: "+", negativeInfinity: "-", nan: "?")
            case .custom:
                decoder.keyDecodingStrategy = .custom { AnyKey(stringValue: String($0.last!.stringValue.reversed())) }
                decoder.dateDecodingStrategy = .custom {
                    Date(timeIntervalSince1970: try [Double](from: $0).first ?? 0)
                }
            }
        }

        func setUp(_ encoder: JSONEncoder) {
            encoder.outputFormatting = .sortedKeys
            switch self {
            case .plain: encoder.dateEncodingStrategy = .deferredToDate
            case .snakeCase:
                encoder.keyEncodingStrategy = .convertToSnakeCase
                encoder.dateEncodingStrategy = .millisecondsSince1970
            case .seconds:
                encoder.dateEncodingStrategy = .secondsSince1970
                encoder.dataEncodingStrategy = .deferredToData
                encoder.nonConformingFloatEncodingStrategy = .convertToString(
                    positiveInfinity: "+", negativeInfinity: "-", nan: "?")
            case .custom:
                encoder.keyEncodingStrategy = .custom { AnyKey(stringValue: String($0.last!.stringValue.reversed())) }
                encoder.dateEncodingStrategy = .custom { try [$0.timeIntervalSince1970].encode(to: $1) }
            }
        }

        /// The body that Martlet sends, and Foundation's text with Martlet's escapes. A failure is described instead.
        func bothEncodings(of model: some Encodable) -> (ours: String, theirs: String) {
            var service = WebService(baseURLString: "https://h.test")
            service.coding = JSONCoding(encoder: { setUp($0) })
            let encoder = JSONEncoder()
            setUp(encoder)
            func text(_ make: () throws -> Data?) -> String {
                do { return String(decoding: try make() ?? Data(), as: UTF8.self) } catch {
                    // Foundation leaves the keys of nested containers out of the path.
                    return Agreement.describe(error).hasPrefix("invalidValue") ? "invalid" : "\(error)"
                }
            }
            return (
                text { try service.makeRequest(.POST, options: [.BodyJSON(model)]).body?.data() },
                text { try JSON(data: encoder.encode(model)).data() }
            )
        }
    }

    private static let fragments = [
        "null", "true", "1.0", "1e2", "-0", "1e400", "1e-400", "0.5", "300", "-1", "9007199254740993.0",
        "18446744073709551616",
        "\"x\"", "\"\\u00e9\"", "[]", "{}", "[1,]", "01", "\"a\":1,", ",", "\"", "}", "\\", " ",
    ].map(\.data)

    /// Replaces a value, or some bytes anywhere.
    private func damaged(_ data: Data, using random: inout Seeded) -> Data {
        let marks = data.indices.filter { ":[,{".utf8.contains(data[$0]) }
        var start = Int.random(in: 0...data.count, using: &random)
        var end = min(start + Int.random(in: 0...2, using: &random), data.count)
        if random.next() % 4 > 0, let mark = marks.randomElement(using: &random) {
            start = mark + 1
            end =
                data[mark] == UInt8(ascii: "{") ? start : data[start...].firstIndex { ",]}".utf8.contains($0) } ?? start
        }
        return Data(data[..<start] + Self.fragments.randomElement(using: &random)! + data[end...])
    }

    @Test(arguments: Strategy.allCases) func generatedModelsAndDamagedDocuments(strategy: Strategy) async throws {
        var random = Seeded(state: 12)
        var (decoded, refused) = (0, 0)
        for _ in 0..<sized(150, long: 20_000) {
            // Other tests' deadlines would pass while this one holds a thread.
            await Task.yield()
            let shape = Shape.random(depth: 3, using: &random)
            let (ours, theirs) = strategy.bothEncodings(of: Written(shape: shape, seed: random.next()))
            try #require(ours.utf8.elementsEqual(theirs.utf8), "\(ours) is not \(theirs)")
            let agreement = Agreement { decoder in
                strategy.setUp(decoder)
                decoder.userInfo[Read.shapeKey] = shape
            }
            for round in 0..<5 {
                let data = round == 0 ? ours.data : damaged(ours.data, using: &random)
                if Agreement.isBeyondFoundation(data) { continue }
                do {
                    if try agreement.check(Read.self, data, show: \.text) { decoded += 1 } else { refused += 1 }
                    if round == 1 { try agreement.check(Explorer.self, data) }
                } catch {
                    Issue.record("\(error) in \(String(decoding: data, as: UTF8.self))")
                    return
                }
            }
            await Task.yield()
        }
        #expect(decoded > 100)
        #expect(refused > 100)
    }

    @Test func numbersOfEveryLengthAndScale() throws {
        var random = Seeded(state: 13)
        let agreement = Agreement { _ in }
        let texts = (0..<sized(1500, long: 1_000_000)).map { _ in
            var digits = String(String(random.next() | 1 << 63).prefix(Int.random(in: 1...20, using: &random)))
            let point = Int.random(in: 0...digits.count, using: &random)
            if point < digits.count { digits.insert(".", at: digits.index(digits.startIndex, offsetBy: point)) }
            let exponent = Bool.random(using: &random) ? "" : "e\(Int.random(in: -24...17, using: &random))"
            return (Bool.random(using: &random) ? "-" : "") + (point == 0 ? "0" : "") + digits + exponent
        }
        let halves = [
            "9007199254740993", "9007199254740995", "4503599627370497.5", "16777217", "8388609.5", "-0", "0e999",
        ]
        let data = "[\((texts + halves).joined(separator: ","))]".data
        #expect(try agreement.check([Double].self, data))
        #expect(try JSON(data: data).map(\.double) == (texts + halves).map { Double($0) })
        for text in texts.prefix(sized(300, long: 100_000)) + halves {
            try agreement.check(Float.self, text.data)
            try agreement.check(Int64.self, text.data)
            try agreement.check(Decimal.self, text.data)
        }
    }

    @Test func keysThatAreEqualOrHardToConvert() throws {
        let keys =
            Shape.names + [
                "user_id", "a__b", "_a_b_", "__", "A_B", "a_2b", "line_1", "a_b.c", "a_é", "e\u{301}", "\\u0061", "a",
            ]
        let members = keys.enumerated().map { "\"\($1.replacing("a\"", with: "a\\\""))\":\($0)" }
        let many = (0..<200).map { "\"k_\($0 % 150)\":\($0)" }
        let plain = members.filter { $0.allSatisfy { $0.isASCII && $0 != "\\" } }
        for strategy in Strategy.allCases {
            for list in [members, plain, many] {
                let data = "{\(list.joined(separator: ",")),}".data
                let agreement = Agreement { strategy.setUp($0) }
                #expect(try agreement.check(Explorer.self, data))
                #expect(try agreement.check([String: Int].self, data) { "\($0.sorted { $0.key < $1.key })" })
            }
        }
    }

    @Test func everyShortKeyIsConvertedFromSnakeCase() throws {
        let agreement = Agreement { Strategy.snakeCase.setUp($0) }
        var keys = [""]
        for _ in 1...5 {
            keys = keys.flatMap { key in ["a", "B", "1", "_"].map { key + $0 } }
            for key in keys { #expect(try agreement.check(Explorer.self, "{\"\(key)\":1,\"z_z\":2}".data), "\(key)") }
        }
    }

    @Test(arguments: Strategy.allCases) func containersUsedOutOfOrder(strategy: Strategy) {
        struct Untidy: Encodable {
            func encode(to encoder: any Encoder) throws {
                func key(_ name: String) -> AnyKey { AnyKey(stringValue: name) }
                var object = encoder.container(keyedBy: AnyKey.self)
                var first = object.nestedContainer(keyedBy: AnyKey.self, forKey: key("z"))
                var list = object.nestedUnkeyedContainer(forKey: key("list"))
                var inner = list.nestedUnkeyedContainer()
                try object.encode(1, forKey: key("twice"))
                try list.encode(list.count)
                try first.encode("late", forKey: key("b"))
                try inner.encode(Agreement.describe(inner.codingPath))
                try object.encode([1, 2], forKey: key("more"))
                var more = object.nestedUnkeyedContainer(forKey: key("more"))
                try more.encode(more.count)
                var again = object.nestedContainer(keyedBy: AnyKey.self, forKey: key("z"))
                try again.encodeNil(forKey: key("a"))
                try? object.encode([Double.nan], forKey: key("dropped"))
                try object.encode(2, forKey: key("twice"))
                for name in ["é", "e\u{301}"] { try first.encode(name.utf8.count, forKey: key(name)) }
                _ = object.superEncoder()
                try Brewer(name: "flat").encode(to: encoder)
            }
        }
        let (ours, theirs) = strategy.bothEncodings(of: Untidy())
        #expect(ours.utf8.elementsEqual(theirs.utf8), "\(ours) is not \(theirs)")
        #expect(ours.hasPrefix("{"))
    }
}
