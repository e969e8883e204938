import Martlet
import MartletTesting
import Testing

private enum Kind: String, Codable, CodingKeyRepresentable {
    case image, video
}

private struct Attachment: Decodable, Equatable {
    let kind: Kind
    var url: URL?
}

private struct Post: Decodable, Equatable {
    let id: Int
    var visibility: Kind?
    var media: [Attachment] = []
}

/// Decodes leniently, and keeps what was lost.
private struct Lenient {
    let log = Log<JSONCoding.Loss>()
    var base = JSONCoding.standard

    var coding: JSONCoding { base.lenient { [log] in log.add($0) } }
    var paths: [String] { log.all.map(\.path) }

    func decode<Model: Decodable>(_ text: String, as type: Model.Type = Model.self) throws -> Model {
        try coding.decode(type, fromUTF8: text.data)
    }
}

@Suite(.bounded) struct LenientTests {
    private let lenient = Lenient()

    // MARK: Conversions

    @Test func whatIsExactIsConverted() throws {
        #expect(try lenient.decode(#"["1","-2","3.0","1e2","\u0035",6]"#) == [1, -2, 3, 100, 5, 6])
        #expect(try lenient.decode(#""9007199254740993.0""#) == Int64(9_007_199_254_740_993))
        #expect(try lenient.decode(#""18446744073709551615""#) == UInt64.max)
        #expect(try lenient.decode(#"["0.1","0.10000000000000001","-1E3","0"]"#) == [0.1, 0.1, -1000, 0])
        #expect(try lenient.decode(#""0.1""#) == Float(0.1))
        #expect(try lenient.decode(#""19.990""#) == Decimal(string: "19.99")!)
        #expect(try lenient.decode("[1,1.10,109876543210987654321]") == ["1", "1.10", "109876543210987654321"])
        #expect(try lenient.decode(#"[0,1,"true","false",true]"#) == [false, true, true, false, true])
        #expect(lenient.paths.isEmpty)
    }

    @Test func whatIsNotExactIsNotConverted() async {
        let cases: [(any Decodable.Type, [String])] = [
            (
                Int.self,
                ["1.5", "", " 1", "1 ", "+1", "007", "0x10", "1,000", "9223372036854775808", "1e-1", "1e99", "१"]
            ),
            (UInt8.self, ["256", "-1"]), (Float.self, ["16777217", "1e39"]),
            (Double.self, ["NaN", "inf", "1e999", "1e-999", "9007199254740993", ".5", "0x1p3"]),
            (Decimal.self, ["1.5 kg", "1e999", "0." + String(repeating: "1", count: 39)]),
            (Bool.self, ["yes", "TRUE", "1", ""]),
        ]
        for (type, texts) in cases {
            for text in texts { await expectFailure(.decoding) { try lenient.decode("\"\(text)\"", as: type) } }
        }
        await expectFailure(.decoding) { try lenient.decode("2", as: Bool.self) }
        await expectFailure(.decoding) { try lenient.decode("true", as: String.self) }
        await expectFailure(.decoding) { try lenient.decode("true", as: Int.self) }
        await expectFailure(.decoding) { try lenient.decode("7", as: URL.self) }
    }

    @Test func everyKindOfScalarIsConvertedOrLost() throws {
        struct All: Decodable {
            let a: Int?, b: Int8?, c: Int16?, d: Int32?, e: Int64?, f: UInt?, g: UInt8?, h: UInt16?, i: UInt32?
            let j: UInt64?, k: Double?, l: Float?, m: Decimal?, n: Bool?, o: String?
        }
        struct Positional: Decodable {
            let values: [Any?]

            init(from decoder: any Decoder) throws {
                var list = try decoder.unkeyedContainer()
                values = try [
                    list.decodeIfPresent(Int8.self), list.decodeIfPresent(Float.self), list.decodeIfPresent(Int.self),
                    list.decodeIfPresent(String.self), list.decodeIfPresent(Bool.self), list.decode(UInt16.self),
                ]
            }
        }
        let numbers = "abcdefghijklm".map { "\"\($0)\":\"1\"" }.joined(separator: ",")
        let converted = try lenient.decode("{\(numbers),\"n\":1,\"o\":1}", as: All.self)
        #expect(!"\(converted)".contains("nil"))
        #expect(lenient.paths.isEmpty)
        let keys = "abcdefghijklmno".map(String.init)
        _ = try lenient.decode("{" + keys.map { "\"\($0)\":[]" }.joined(separator: ",") + "}", as: All.self)
        #expect(lenient.paths == keys)
        let positional = try lenient.decode(#"[{},{},{},{},{},"7"]"#, as: Positional.self)
        #expect(positional.values.compactMap { $0 as? UInt16 } == [7])
        #expect(lenient.paths.suffix(5) == ["[0]", "[1]", "[2]", "[3]", "[4]"])
    }

    @Test func rawValuesAndTimestampsAreConverted() throws {
        enum Level: Int, Decodable { case low = 1 }
        #expect(try lenient.decode(#"["1"]"#) == [Level.low])
        for base in [
            JSONCoding.standard.readingDates(.rfc3339, .secondsSince1970), .standard.readingDates(.secondsSince1970),
            JSONCoding(decoder: { $0.dateDecodingStrategy = .secondsSince1970 }),
        ] {
            #expect(
                try Lenient(base: base).decode(#"["17",17]"#, as: [Date].self).map(\.timeIntervalSince1970) == [17, 17])
        }
    }

    @Test func aValueThatFitsIsReadAsItAlwaysIs() throws {
        enum Value: Decodable, Equatable {
            case flag(Bool)
            case number(Int)
            case text(String)

            init(from decoder: any Decoder) throws {
                if let flag = try? Bool(from: decoder) {
                    self = .flag(flag)
                } else {
                    self = try (try? Int(from: decoder)).map(Value.number) ?? .text(String(from: decoder))
                }
            }
        }
        struct Holder: Decodable {
            let json: JSON

            init(from decoder: any Decoder) throws {
                json = try JSON(from: decoder)
                _ = try [Int](from: decoder)
            }
        }
        #expect(try lenient.decode(#"[1,"1","true",{}]"#) == [Value.number(1), .text("1"), .text("true")])
        #expect(try lenient.decode(#"[1,"2"]"#, as: Holder.self).json.description == #"[1,"2"]"#)
    }

    @Test func aReadThatTheModelCatchesStaysStrict() throws {
        struct Row: Decodable {
            let id: String
            let count: Int
            let kind: Kind?

            init(from decoder: any Decoder) throws {
                let object = try decoder.container(keyedBy: AnyKey.self)
                let key = AnyKey(stringValue: "id")
                id =
                    try (try? object.decode(String.self, forKey: key))
                    ?? "number \(object.decode(Int.self, forKey: key))"
                count = (try? object.decode(Int.self, forKey: AnyKey(stringValue: "count"))) ?? -1
                _ = try object.decode(Bool.self, forKey: AnyKey(stringValue: "flag"))
                kind = try object.decodeIfPresent(Kind.self, forKey: AnyKey(stringValue: "kind"))
            }
        }
        let rows: [Row] = try lenient.decode(
            #"[{"id":5,"count":"5"},{"id":5,"count":"5","flag":1,"kind":"smell"},{"id":5,"count":"5","flag":true}]"#)
        #expect(rows.map(\.id) == ["number 5", "number 5"])
        #expect(rows.map(\.count) == [-1, -1])
        #expect(lenient.paths == ["[0]", "[1].kind"])
    }

    @Test func aChoiceOfListsDoesNotTakeAnEmptyOne() throws {
        enum Parts: Decodable, Equatable {
            case posts([Post])
            case media([Attachment])

            init(from decoder: any Decoder) throws {
                let value = try decoder.singleValueContainer()
                self = try (try? value.decode([Post].self)).map(Parts.posts) ?? .media(value.decode([Attachment].self))
            }
        }
        let parts: [Parts] = try lenient.decode(#"[[{"kind":"image"},{"kind":"smell"}],[{"id":1,"media":[]},{}]]"#)
        #expect(parts == [.media([Attachment(kind: .image)])])
        #expect(lenient.paths == ["[0][1]", "[1]"])
    }

    @Test func aModelThatLoopsOverKeysIsNotRunForEach() throws {
        struct Totals: Decodable {
            let sum: Int

            init(from decoder: any Decoder) throws {
                (decoder.userInfo[DeepNode.reads] as? Log<Bool>)?.add(true)
                let object = try decoder.container(keyedBy: AnyKey.self)
                sum = try object.allKeys.reduce(0) { try $0 + object.decode(Int.self, forKey: $1) }
            }
        }
        let runs = Log<Bool>()
        let text = "{" + (0..<1000).map { "\"k\($0)\":\"1\"" }.joined(separator: ",") + "}"
        let counting = Lenient(base: JSONCoding(decoder: { $0.userInfo[DeepNode.reads] = runs }))
        #expect(try counting.decode(text, as: Totals.self).sum == 1000)
        #expect(runs.all.count == 66)
    }

    // MARK: Losses

    @Test func aPathHasThePropertysOwnName() throws {
        struct Account: Decodable { let avatarURL: URL? }
        let lenient = Lenient(base: .snakeCase)
        _ = try lenient.decode(#"{"avatar_url":""}"#, as: Account.self)
        #expect(lenient.paths == ["avatarURL"])
    }

    @Test func onlyTheInnermostPlaceGivesWay() throws {
        let posts: [Post] = try lenient.decode(
            """
            [{"id": 1, "visibility": "hologram", "media": [{"kind": "image", "url": ""}, {"kind": "smell"}]},
             {"id": "two", "visibility": "hologram", "media": []}, null,
             {"id": "4", "media": [{"kind": "smell", "url": ""}]}]
            """)
        #expect(posts == [Post(id: 1, media: [Attachment(kind: .image)]), Post(id: 4)])
        #expect(lenient.paths == ["[0].visibility", "[0].media[0].url", "[0].media[1]", "[1]", "[2]", "[3].media[0]"])
        #expect(lenient.log.all[2].message.contains("[0].media[1].kind"))
        #expect(lenient.log.all[3].message == "at [1].id: expected Int, found a string")
    }

    @Test func theLossesInsideALostValueAreNotReported() throws {
        struct Late: Decodable { let url: URL?, id: Int }
        #expect(try lenient.decode(#"[{"url":""},{"id":1}]"#, as: [Late].self).count == 1)
        #expect(lenient.paths == ["[0]"])
    }

    @Test func nothingIsReportedForADecodeThatFails() async {
        struct Late: Decodable { let url: URL?, count: Int, id: Int }
        await expectFailure(.decoding, "id is missing") {
            try lenient.decode(#"{"url":"","count":"1"}"#, as: Late.self)
        }
        #expect(lenient.paths.isEmpty)
    }

    @Test func setsAndDictionariesLeaveOutToo() throws {
        #expect(try lenient.decode(#"["image","smell"]"#) == Set([Kind.image]))
        #expect(try lenient.decode(#"["smell","video"]"#) == ContiguousArray([Kind.video]))
        #expect(try lenient.decode(#"{"a_b":"1","c":"x"}"#) == ["a_b": 1])
        #expect(try lenient.decode(#"{"1":"image","x":"image","3":"smell"}"#) == [1: Kind.image])
        #expect(try lenient.decode(#"{"image":1,"smell":2}"#) == [Kind.image: 1])
        #expect(lenient.paths == ["[1]", "[0]", "c", "x", "3", "smell"])
        #expect(try Lenient(base: .snakeCase).decode(#"{"a_b":"1"}"#) == ["a_b": 1])
    }

    @Test func anArrayOfNumbersIsNeverShortened() async throws {
        struct Place: Decodable, Equatable { let point: [Double]? }
        for type: any Decodable.Type in [[Int].self, [Double].self, [Float].self, [Decimal].self, Set<UInt8>.self] {
            await expectFailure(.decoding, "[1]") { try lenient.decode(#"[1,null,3]"#, as: type) }
        }
        #expect(try lenient.decode(#"{"point":[1,"x"]}"#) == Place(point: nil))
        #expect(try lenient.decode(#"[1,"x",3]"#) == [1, nil, 3])
        #expect(try lenient.decode(#"[[1,"2"],[3,"x"]]"#) == [[1, 2]])
        #expect(lenient.paths == ["point", "[1]", "[1]"])
    }

    @Test func aModelsOwnErrorIsALossToo() throws {
        struct Even: Decodable {
            init(from decoder: any Decoder) throws { if try Int(from: decoder) % 2 == 1 { throw Oops() } }
        }
        #expect(try lenient.decode("[1,2]", as: [Even].self).count == 1)
        #expect(lenient.log.all.map(\.description) == ["Lost [0]: Oops()"])
        #expect(throws: Oops()) { try lenient.decode("[1]", as: [Even].self) }
    }

    @Test func aValueThatIsReadTwiceIsLostOnce() throws {
        struct Twice: Decodable {
            init(from decoder: any Decoder) throws { for _ in 0..<2 { _ = try Attachment(from: decoder) } }
        }
        _ = try lenient.decode(#"{"kind":"image","url":""}"#, as: Twice.self)
        #expect(lenient.paths == ["url"])
    }

    // MARK: What is still an error

    @Test func aResponseInWhichNothingFitsIsAnError() async throws {
        for type: any Decodable.Type in [[Post].self, [Post]?.self, [Post?].self, Set<Kind>.self] {
            await expectFailure(.decoding, "[0]") { try lenient.decode("[{},{}]", as: type) }
        }
        await expectFailure(.decoding, "a.id is missing") { try lenient.decode(#"{"a":{}}"#, as: [String: Post].self) }
        await expectFailure(.decoding, "id is missing") { try lenient.decode("{}", as: Post?.self) }
        await expectFailure(.decoding, "expected an array") { try lenient.decode("{}", as: [Post].self) }
        #expect(try lenient.decode("[]", as: [Post].self).isEmpty)
        #expect(lenient.paths.isEmpty)
    }

    @Test(arguments: [#"[{"id":1,"media":[]},{"id""#, #"[{"id":1,"media":[],"unread":01}]"#, "<html>"])
    func brokenJSONIsAnError(text: String) async {
        await expectFailure(.decoding, "Invalid JSON") { try lenient.decode(text, as: [Post].self) }
    }

    @Test func lossesHaveALimit() async {
        struct Careless: Decodable {
            init(from decoder: any Decoder) throws {
                do { _ = try decoder.singleValueContainer().decode([Bool].self) } catch let error
                    where error is DecodingError
                {
                    throw error
                } catch {}
            }
        }
        let text = "[" + String(repeating: "2,", count: 100_001) + "1]"
        await expectFailure(.tooLarge, "More than 100000 values") { try lenient.decode(text, as: Careless.self) }
        #expect(lenient.paths.isEmpty)
    }

    @Test(arguments: [32, 33, 64, 511]) func aDeepFaultDoesNotMultiplyTheWork(depth: Int) async throws {
        let text =
            String(repeating: #"{"next":"#, count: depth - 1) + #"{"id":"1"}"#
            + String(repeating: "}", count: depth - 1)
        let reads = Log<Bool>()
        let base = JSONCoding(decoder: { $0.userInfo[DeepNode.reads] = reads })
        try await onSmallStack { _ = try Lenient(base: base).decode(text, as: DeepNode.self) }
        // Once strictly, once to find the read that fails, and once leniently; the leaf has a failing read of its own.
        #expect(reads.all.count == 3 * depth + 1)
    }

    // MARK: With a service

    @Test func lossesHaveWholePathsAndNoSecrets() async throws {
        var service = stubbed(reply: .json(["ocs": ["good": ["image", "s3cret-t0ken-value"], "bad": ["smell"]]])).1
        service.coding = lenient.coding
        service.middleware = [.bearer(token: "s3cret-t0ken-value")]
        let task = service.GET()
        #expect(try await task.decoded(at: "ocs", "good") == [Kind.image])
        #expect(try await task.value.json()["ocs"]["good"].decode() == [Kind.image])
        #expect(lenient.paths == ["ocs.good[1]", "[1]"])
        for loss in lenient.log.all {
            #expect(loss.message.contains("Kind"))
            #expect(!loss.message.contains("s3cret"))
        }
        await expectFailure(.decoding, "ocs.bad[0]") { try await task.decoded([Kind].self, at: "ocs", "bad") }
        await expectFailure(.decoding, "ocs.good[1]") {
            try await service.GET(options: [.Coding(.standard)]).decoded([Kind].self, at: "ocs", "good")
        }
    }

    @Test func pagesLinesAndEventsAreLenientToo() async throws {
        let post = #"{"id":"1","visibility":"x","media":[]}"#
        var (stub, service) = stubbed()
        stub.on(.GET, "/pages", reply: .text(#"{"data":[\#(post),7]}"#))
        stub.on(.GET, "/lines", reply: .text(post))
        stub.on(.GET, "/events", reply: .text("data: \(post)\n\n"))
        service.coding = lenient.coding
        var posts: [Post] = []
        for try await post in service.pages("/pages").items(Post.self, at: "data") { posts.append(post) }
        for try await post in try await service.stream(.GET, "/lines").jsonLines(Post.self) { posts.append(post) }
        for try await event in try await service.stream(.GET, "/events").events { posts.append(try event.decode()) }
        #expect(posts == [Post(id: 1), Post(id: 1), Post(id: 1)])
        #expect(lenient.paths == ["data[0].visibility", "data[1]", "visibility", "visibility"])
    }
}

private final class DeepNode: Decodable {
    static let reads = CodingUserInfoKey(rawValue: "reads")!

    init(from decoder: any Decoder) throws {
        (decoder.userInfo[Self.reads] as? Log<Bool>)?.add(true)
        let object = try decoder.container(keyedBy: AnyKey.self)
        _ = try object.decodeIfPresent(DeepNode.self, forKey: AnyKey(stringValue: "next"))
        _ = try object.decodeIfPresent(Int.self, forKey: AnyKey(stringValue: "id"))
    }
}
