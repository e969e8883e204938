import Martlet
import Testing

/// The sizes and orders at which the coders change their way of working.
@Suite(.bounded) struct CoderBoundaryTests {
    private struct Script: Encodable {
        let write: (any Encoder) throws -> Void

        func encode(to encoder: any Encoder) throws { try write(encoder) }
    }

    private func key(_ name: String) -> AnyKey { AnyKey(stringValue: name) }

    private func text(_ model: any Encodable) throws -> String {
        String(decoding: try JSONCoding.standard.encode(model), as: UTF8.self)
    }

    private func expectFoundationsText(_ model: some Encodable, _ strategy: DifferentialTests.Strategy = .plain) {
        let (ours, theirs) = strategy.bothEncodings(of: model)
        let isSame = ours.utf8.elementsEqual(theirs.utf8)
        #expect(isSame, "\(ours.prefix(200)) is not \(theirs.prefix(200))")
    }

    @Test(arguments: [0, 1, 2, 31, 32, 33, 63, 64, 127, 128, 129, 300])
    func objectsOfEachSizeWithLikeAndEqualKeys(size: Int) throws {
        // The keys share their first word and their length, and at least two repeat earlier ones.
        let names = (0..<size).map { "sensor_reading_\(1000 + ($0 * 11) % max(size - 2, 1))" }
        let data = "{\(names.enumerated().map { "\"\($1)\":\($0)" }.joined(separator: ","))}".data
        for strategy in [DifferentialTests.Strategy.plain, .snakeCase] {
            #expect(try Agreement { strategy.setUp($0) }.check(Explorer.self, data))
        }
        expectFoundationsText(
            Script {
                var object = $0.container(keyedBy: AnyKey.self)
                for (index, name) in names.enumerated() { try object.encode(index, forKey: key(name)) }
            })
    }

    @Test func containersOfEveryLevelAreReadInTurns() throws {
        struct Turns: Decodable {
            var values: [Int] = []

            init(from decoder: any Decoder) throws {
                var open = [try decoder.container(keyedBy: AnyKey.self)]
                var siblings: [KeyedDecodingContainer<AnyKey>] = []
                while let last = open.last, last.contains(AnyKey(stringValue: "in")) {
                    siblings.append(try last.nestedContainer(keyedBy: AnyKey.self, forKey: AnyKey(stringValue: "by")))
                    open.append(try last.nestedContainer(keyedBy: AnyKey.self, forKey: AnyKey(stringValue: "in")))
                }
                values = try (open + siblings + open).map { try $0.decode(Int.self, forKey: AnyKey(stringValue: "n")) }
            }
        }
        let document = (1...20).reduce(#"{"n":0}"#) { #"{"by":{"n":\#(-$1)},"in":\#($0),"n":\#($1)}"# }
        let levels = Array((0...20).reversed())
        let turns = try JSONCoding.standard.decode(Turns.self, fromUTF8: document.data)
        #expect(turns.values == levels + Array(-20...(-1)) + levels)
    }

    @Test func aSpecialByteAtEachPlaceOfAString() throws {
        let lengths = Array(0...25) + Array(4093...4097)
        let strings = lengths.flatMap { length in
            ["", "\"", "\u{1}", "é", "\n😀"].flatMap { special in
                let plain = String(repeating: "a", count: length)
                return [plain + special, special + plain + special + "z"]
            }
        }
        let all = strings + [String(repeating: "\u{1}", count: 9000)]
        expectFoundationsText(all)
        expectFoundationsText(Dictionary(all.map { ($0, 1) }) { first, _ in first })
        // `bothEncodings` has our writer spell Foundation's text, so Foundation reads ours too.
        #expect(try JSONDecoder().decode([String].self, from: JSONCoding.standard.encode(all)) == all)
        #expect(try JSONCoding.standard.decode([String].self, fromUTF8: JSONEncoder().encode(all)) == all)
    }

    @Test func aDocumentThatIsCutAnywhereIsRefused() throws {
        let values = #"[-12345678901.5e+10, true, false, null, "é\n\ud83d\ude00"]"#
        let whole = "{\n          \"a\\u00e9\" :\t\(values)\r\n}".data
        #expect(try JSON(data: whole)["aé"][0].double == -12345678901.5e+10)
        for length in 1..<whole.count {
            let error = #expect(throws: ServiceError.self) { try JSON(data: whole.prefix(length)) }
            #expect(error?.kind == .decoding)
        }
    }

    @Test func everyShortKeyIsWrittenInSnakeCaseAndFoundAgain() throws {
        struct Lookup: Decodable {
            let object: KeyedDecodingContainer<AnyKey>

            init(from decoder: any Decoder) throws { object = try decoder.container(keyedBy: AnyKey.self) }
        }
        var names = [""]
        for _ in 1...4 {
            names = names.flatMap { name in ["a", "B", "1", "_"].map { name + $0 } }
            // The longer names cross from one word of text into the next.
            for name in names + names.map({ "abcdef" + $0 }) {
                let model = Script {
                    var object = $0.container(keyedBy: AnyKey.self)
                    try object.encode(7, forKey: key(name))
                }
                expectFoundationsText(model, .snakeCase)
                let read = try JSONCoding.snakeCase.decode(Lookup.self, fromUTF8: JSONCoding.snakeCase.encode(model))
                #expect(try read.object.decodeIfPresent(Int.self, forKey: key(name)) == 7, "\(name)")
            }
        }
    }

    @Test func aContainerThatIsKeptChangesNoOtherValue() throws {
        var kept: [KeyedEncodingContainer<AnyKey>] = []
        let elements = (0..<3).map { number in
            Script {
                var object = $0.container(keyedBy: AnyKey.self)
                try object.encode(number, forKey: key("n"))
                for var earlier in kept {
                    try earlier.encode("late", forKey: key("x"))
                    var nested = earlier.nestedUnkeyedContainer(forKey: key("y"))
                    try nested.encode(1)
                }
                kept.append(object)
            }
        }
        #expect(try text(elements) == #"[{"n":0},{"n":1},{"n":2}]"#)
        #expect(kept.map { $0.codingPath.map(\.intValue) } == [[0], [1], [2]])
    }

    @Test func aChildCanAddToItsParent() {
        expectFoundationsText(
            Script {
                var object = $0.container(keyedBy: AnyKey.self)
                let child = Script {
                    var list = $0.unkeyedContainer()
                    try list.encode(1)
                    try object.encode(Brewer(name: "side"), forKey: key("b"))
                    try list.encode(2)
                }
                var same = $0.container(keyedBy: AnyKey.self)
                try same.encode(child, forKey: key("a"))
            })
    }

    @Test func aFinishedMemberKeepsItsDigitsWhenItIsAddedTo() throws {
        let model = Script {
            var object = $0.container(keyedBy: AnyKey.self)
            try object.encode(["big": [UInt64.max], "é\n": []], forKey: key("m"))
            var again = object.nestedContainer(keyedBy: AnyKey.self, forKey: key("m"))
            try again.encode(Float(0.1), forKey: key("c"))
        }
        #expect(try text(model) == #"{"m":{"big":[18446744073709551615],"c":0.1,"é\n":[]}}"#)
    }

    @Test func aValueThatCannotBeWrittenLeavesNothingBehind() throws {
        let model = Script {
            var list = $0.unkeyedContainer()
            try? list.encode([1, Double.nan])
            try? list.encode(Date(timeIntervalSince1970: 1e15))
            var object = list.nestedContainer(keyedBy: AnyKey.self)
            try? object.encode([Double.infinity], forKey: key("a"))
            try? object.encode(Date(timeIntervalSince1970: .nan), forKey: key("b"))
            try object.encode(list.count, forKey: key("count"))
        }
        #expect(try text(model) == #"[{"count":1}]"#)
    }

    @Test func aBodyPastTheLimitIsRefusedUnread() {
        // Its pages are never touched.
        let huge = Response(url: URL(string: "https://h.test")!, data: Data(count: Int(Int32.max)))
        let errors = [
            #expect(throws: ServiceError.self) { try huge.json() },
            #expect(throws: ServiceError.self) { try huge.decode([Int]?.self) },
            #expect(throws: ServiceError.self) { try JSON(data: huge.data) },
        ]
        #expect(errors.map { $0?.kind } == [.tooLarge, .tooLarge, .tooLarge])
    }
}
