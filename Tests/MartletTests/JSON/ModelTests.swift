import Martlet
import MartletTesting
import Testing

private func body(_ model: some Encodable, coding: JSONCoding = .standard) throws -> String {
    var service = WebService(baseURLString: "https://h.test")
    service.coding = coding
    return try service.makeRequest(.POST, options: [.BodyJSON(model)]).bodyText
}

private func decode<Model: Decodable>(_ text: String, as type: Model.Type, coding: JSONCoding = .standard) throws
    -> Model
{
    var response = Response(url: URL(string: "https://h.test")!, data: text.data)
    response.coding = coding
    return try response.decode()
}

/// Where Martlet's coders do more than Foundation's.
@Suite(.bounded) struct ModelTests {
    @Test func aJSONValueInAModelKeepsItsOrderAndDigits() throws {
        struct Tool: Codable { let inputSchema: JSON }
        let text = #"{"input_schema":{"z":1.0,"m":1.10,"someKey":[2e0]}}"#
        let tool = try decode(text, as: Tool.self, coding: .snakeCase)
        #expect(tool.inputSchema.description == #"{"z":1.0,"m":1.10,"someKey":[2e0]}"#)
        #expect(try body(tool, coding: .snakeCase) == text)
        #expect(try body([tool], coding: .snakeCase) == "[\(text)]")
    }

    @Test func aModelCanAddToAJSONValue() throws {
        struct Flattened: Encodable {
            func encode(to encoder: any Encoder) throws {
                try (["z": 1] as JSON).encode(to: encoder)
                try Brewer(name: "n").encode(to: encoder)
            }
        }
        #expect(try body(Flattened()) == #"{"name":"n","z":1}"#)
    }

    @Test(arguments: [
        (#"Great beer \ud83d"#, "Great beer \u{FFFD}"), (#"\ude00a"#, "\u{FFFD}a"), (#"\ud83d\u0041"#, "\u{FFFD}A"),
        (#"\ud83d\ud83d\ude00"#, "\u{FFFD}😀"),
    ])
    func halfAnEmojiIsAReplacementCharacter(written: String, read: String) throws {
        let text = "{\"name\":\"\(written)\"}"
        #expect(try decode(text, as: Brewer.self).name == read)
        #expect(try JSON(data: text.data)["name"].string == read)
    }

    @Test func whatFoundationOverlooksStillDecodes() throws {
        for text in [#"{"name":"a",}"#, #"{"name":"a","unread":01}"#, #"{"name":"a","unread":"\x"}"#] {
            #expect(try decode(text, as: Brewer.self).name == "a")
        }
        let json5 = JSONCoding(decoder: { $0.allowsJSON5 = true })
        #expect(try decode("[NaN, /* two */ 2]", as: [Double].self, coding: json5).first?.isNaN == true)
    }

    @Test func messagesNameTheCauseAndTheCure() async {
        await expectFailure(.decoding, "NaN and Infinity are not JSON; JSONCoding") {
            try decode("[NaN]", as: [Double].self)
        }
        await expectFailure(.decoding, "NaN and Infinity") { try JSON(data: "[-Infinity]".data) }
        await expectFailure(.decoding, "JSONCoding's readingDates(.secondsSince1970)") {
            try decode("[17]", as: [Date].self)
        }
        await expectFailure(.decoding, "readingDates(.localTime") {
            try decode(#"["2024-03-01T10:00:00"]"#, as: [Date].self)
        }
        await expectFailure(.decoding, "at a[1]: 300 does not fit UInt8") {
            try decode(#"{"a":[1,300]}"#, as: [String: [UInt8]].self)
        }
        await expectFailure(.invalidRequest, "at [1]: nan is not a finite number") { try body([1, Double.nan]) }
    }

    @Test func readyMadeDatesCombineWithSnakeCase() throws {
        struct Person: Codable { let bornOn: Date, lastSeen: Date }
        let berlin = try #require(TimeZone(identifier: "Europe/Berlin"))
        let text = #"{"born_on":"1990-05-01","last_seen":"2024-03-01T10:00:00.500"}"#
        let person = try decode(text, as: Person.self, coding: .snakeCase.readingDates(.localTime(in: berlin)))
        #expect(try body(person) == #"{"bornOn":"1990-04-30T22:00:00Z","lastSeen":"2024-03-01T09:00:00.500Z"}"#)
        let coding = JSONCoding.snakeCase.writingDates(.localTime(in: berlin)).writingDates(
            .day(in: berlin), forKeys: ["bornOn"])
        #expect(try body(person, coding: coding) == text)
        let own = JSONCoding(encoder: { $0.keyEncodingStrategy = .convertToSnakeCase }).writingDates(
            .millisecondsSince1970)
        #expect(try body(person, coding: own) == #"{"born_on":641512800000,"last_seen":1709283600500}"#)
        #expect(
            try decode("1.5", as: Date.self, coding: JSONCoding().readingDates(.secondsSince1970)).timeIntervalSince1970
                == 1.5)

        let changes =
            #"["2024-03-31T02:30:00","2024-03-31T03:30:00","2024-10-27T02:30:00","2024-10-27T10:00:00+05:00"]"#
        let dates = try decode(changes, as: [Date].self, coding: .standard.readingDates(.day(in: berlin)))
        #expect(
            try body(dates)
                == #"["2024-03-31T01:30:00Z","2024-03-31T01:30:00Z","2024-10-27T00:30:00Z","2024-10-27T05:00:00Z"]"#)
    }

    @Test func theNestingLimitHoldsOnASmallStack() async throws {
        final class Link: Codable { var next: Link? }
        @Sendable func chain(_ depth: Int) -> String {
            String(repeating: #"{"next":"#, count: depth - 1) + "{}" + String(repeating: "}", count: depth - 1)
        }
        #expect(try await onSmallStack { try body(decode(chain(512), as: Link.self)) } == chain(512))
        await expectFailure(.decoding, "512") { try await onSmallStack { _ = try decode(chain(513), as: Link.self) } }
        await expectFailure(.invalidRequest, "512") {
            try await onSmallStack {
                let ring = Link()
                ring.next = ring
                defer { ring.next = nil }
                return try body(ring)
            }
        }
    }

    @Test func anEndlessChainOfContainersIsAnErrorAndNoTrap() async {
        struct Chain: Encodable {
            func encode(to encoder: any Encoder) {
                var list = encoder.unkeyedContainer()
                for _ in 0..<20_000 { list = list.nestedUnkeyedContainer() }
            }
        }
        await expectFailure(.invalidRequest, "512") { try await onSmallStack { try body(Chain()) } }
    }

    @MainActor @Test func aDeepDocumentIsDecodedOnTheMainThreadToo() throws {
        struct Confined: Decodable {
            let isOnMain: Bool
            init(from decoder: any Decoder) { isOnMain = Thread.isMainThread }
        }
        let deep = String(repeating: "[", count: 500) + String(repeating: "]", count: 500)
        #expect(try decode(deep, as: Confined.self).isOnMain == Thread.isMainThread)
    }

    @Test func aDateInADictionaryFollowsItsKey() throws {
        var service = WebService(baseURLString: "https://h.test")
        service.coding = .snakeCase.writingDates(.millisecondsSince1970).writingDates(
            .day(in: .gmt), forKeys: ["birthDay"])
        let date = Date(timeIntervalSince1970: 641_520_000.0004)
        let request = try service.makeRequest(.POST, options: [.BodyJSON(["birthDay": [date], "seen": date])])
        #expect(request.bodyText == #"{"birthDay":["1990-05-01"],"seen":641520000000}"#)
    }

    @Test func aMismatchInJSON5IsNamed() async {
        let json5 = JSONCoding(decoder: { $0.allowsJSON5 = true })
        var response = Response(url: URL(string: "https://h.test")!, data: "{a:NaN}".data)
        response.coding = json5
        await expectFailure(.decoding, "name is missing") { try response.decode(Brewer.self) }
    }

    @Test func aModelSeesWhatIsSetOverEqualKeys() throws {
        var json = try JSON(data: #"{"name":"a","name":"b"}"#.data)
        json["name"] = "c"
        #expect(try json.decode(Brewer.self).name == "c")
    }

    @Test func aMisusedContainerIsAnErrorAndNoTrap() async {
        struct Confused: Encodable {
            func encode(to encoder: any Encoder) throws {
                try [1].encode(to: encoder)
                try Brewer(name: "n").encode(to: encoder)
            }
        }
        await expectFailure(.invalidRequest, "two kinds of value") { try body(Confused()) }
    }

    @Test(arguments: [3, 300]) func aValueCanBeLoopedOverAndChanged(size: Int) throws {
        let list = (0..<size).map(String.init).joined(separator: ",")
        var json = try JSON(data: #"{"z":[\#(list)],"a":{"id":9007199254740993},"z2":null}"#.data)
        #expect(json["z"].map(\.int) == Array(0..<size))
        #expect(json.members.map(\.key) == ["z", "a", "z2"])
        #expect(json["a"].map(\.int64) == [9_007_199_254_740_993])
        #expect(Array(json["z2"]).isEmpty)
        let (before, part) = (json, json["a"].detached())
        json["z"][1] = "one"
        json["z"][-1] = "nowhere"
        json["z"][.max] = "nowhere"
        json["a"]["list"][2] = true
        #expect(json["z"].prefix(3).map(\.description) == ["0", #""one""#, "2"])
        #expect(json["z"].array?.count == size)
        #expect(json["a"].description == #"{"id":9007199254740993,"list":[null,null,true]}"#)
        #expect(before["z"][1] == 1)
        #expect(part == before["a"])
    }

    @Test func aChangeDeepInsideCopiesNothing() {
        var json: JSON = ["data": ["list": JSON(Array(repeating: .null, count: 100))]]
        var addresses: Set<UnsafeRawPointer?> = []
        for index in 0..<100 {
            json["data"]["list"][index] = JSON(index)
            addresses.insert(json["data"]["list"].array?.withUnsafeBytes(\.baseAddress))
        }
        #expect(addresses.count == 1)
    }
}
