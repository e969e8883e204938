import Martlet
import MartletTesting
import Testing

class Pet: Decodable {}

final class Dog: Pet {}

@Suite(.bounded) struct CodingRuleTests {
    let tokyo = TimeZone(identifier: "Asia/Tokyo")!
    let newYork = TimeZone(identifier: "America/New_York")!

    func text(_ model: some Encodable, _ coding: JSONCoding) throws -> String {
        String(decoding: try coding.encode(model), as: UTF8.self)
    }

    /// The standard library's keyed container drops the subclass before any decoder sees it.
    @Test func aSubclassThatIsAskedForIsMade() throws {
        struct Kennel: Decodable {
            var pets: [Pet?] = []

            init(from decoder: any Decoder) throws {
                let kind: Pet.Type = Dog.self
                let object = try decoder.container(keyedBy: AnyKey.self)
                let key = AnyKey(stringValue: "pet")
                var list = try object.nestedUnkeyedContainer(forKey: AnyKey(stringValue: "list"))
                pets = try [
                    list.decode(kind), list.decodeIfPresent(kind),
                    object.superDecoder(forKey: key).singleValueContainer().decode(kind),
                ]
            }
        }
        let kennel = try JSONCoding.standard.decode(Kennel.self, fromUTF8: #"{"list":[{},{}],"pet":{}}"#.data)
        #expect(kennel.pets.map { $0 is Dog } == [true, true, true])
        let kind: Pet.Type = Dog.self
        #expect(try JSONCoding.standard.decode(kind, fromUTF8: "{}".data) is Dog)
    }

    @Test(arguments: [0, 200]) func snakeCaseReadsBackWhatItWrites(otherKeys: Int) throws {
        struct Profile: Codable, Equatable {
            var userID: Int? = 1
            var avatarURL: String? = "a"
            var myURLProperty = 2
            var is2FA: Bool? = true
            var myOauth2token: Int? = 3
            var mediaIDs: [Int]? = [4]
            var raw: Int? = 5
            var absentID: Int?

            enum CodingKeys: String, CodingKey {
                case userID, avatarURL, myURLProperty, is2FA, myOauth2token, mediaIDs, absentID
                case raw = "spelled_out"
            }
        }
        var json = try JSON(data: JSONCoding.snakeCase.encode(Profile()))
        #expect(json["user_id"] == 1)
        #expect(json["avatar_url"] == "a")
        for key in 0..<otherKeys { json["é\(key)"] = 0 }
        #expect(try json.decode(coding: .snakeCase) == Profile())
        #expect(try json.decode(coding: .snakeCase.readingDates(.secondsSince1970)) == Profile())
    }

    @Test func snakeCaseReadsBackAnEnumsCase() throws {
        enum Action: Codable, Equatable {
            case openURL(pageID: Int)
            case readHTMLPage
        }
        let actions = [Action.openURL(pageID: 1), .readHTMLPage]
        let written = try text(actions, .snakeCase)
        #expect(written == #"[{"open_url":{"page_id":1}},{"read_html_page":{}}]"#)
        #expect(try JSONCoding.snakeCase.decode([Action].self, fromUTF8: written.data) == actions)
    }

    @Test func aBirthdayKeepsItsDay() throws {
        let coding = JSONCoding.standard.readingDates(.day(in: tokyo)).writingDates(.day(in: tokyo))
        let birthday = try coding.decode(Date.self, fromUTF8: #""1990-05-01""#.data)
        #expect(try text(birthday, .standard) == #""1990-04-30T15:00:00Z""#)
        #expect(try text(birthday, coding) == #""1990-05-01""#)
    }

    @Test func eachDateIsReadByTheFormatThatItLooksLike() throws {
        let dates = #"[1709287200, "2024-03-01T10:00:00Z", "2024-03-01T19:00:00", "2024-03-01"]"#.data
        let ten = #""2024-03-01T10:00:00Z""#
        for coding in [
            JSONCoding.standard.readingDates(.rfc3339, .secondsSince1970, .localTime(in: tokyo), .day(in: newYork)),
            JSONCoding().readingDates(.day(in: newYork), .localTime(in: tokyo), .secondsSince1970),
        ] {
            let read = try coding.decode([Date].self, fromUTF8: dates)
            #expect(try text(read, .standard) == #"[\#(ten),\#(ten),\#(ten),"2024-03-01T05:00:00Z"]"#)
        }
    }

    @Test func aDateInNoneOfTheFormatsIsRefused() async {
        let either = JSONCoding.standard.readingDates(.rfc3339, .secondsSince1970)
        for (date, cause) in [(#""May""#, "RFC 3339"), (#""17""#, "RFC 3339"), ("true", "found a Bool")] {
            await expectFailure(.decoding, cause) { try either.decode([Date].self, fromUTF8: "[\(date)]".data) }
        }
        await expectFailure(.decoding, "seconds cannot be told from milliseconds") {
            try JSONCoding.standard.readingDates(.secondsSince1970, .millisecondsSince1970)
                .decode(Date.self, fromUTF8: "1709287200000".data)
        }
    }

    @Test(arguments: [
        (0.0, 6, "00.000000"), (0.123, 6, "00.123000"), (0.123456, 6, "00.123456"), (0.123, 3, "00.123"),
        (0.9996, 3, "00.999"), (0.9999996, 6, "01.000000"), (0.5, 0, "00"), (0.123456, 9, "00.123456000"),
    ])
    func aFractionHasAFixedLength(fraction: Double, digits: Int, seconds: String) throws {
        let date = Date(timeIntervalSince1970: 1_709_287_200 + fraction)
        let coding = JSONCoding.standard.writingDates(.rfc3339(fractionDigits: digits))
        #expect(try text(date, coding) == "\"2024-03-01T10:00:\(seconds)Z\"")
    }

    @Test(arguments: [-1, 10, Int.max]) func anImpossibleFractionIsRefused(digits: Int) async {
        await expectFailure(.invalidRequest, "from 0 to 9") {
            try text(Date(), .standard.writingDates(.rfc3339(fractionDigits: digits)))
        }
    }

    @Test(arguments: [
        ("[1,\n]", "line 2, column 1: a trailing comma"), (#"{"a":1, }"#, "a trailing comma"),
        ("// note\n{}", "a comment"), ("[1 /* one */]", "a comment"), ("{\n  // note\n}", "a comment"),
        ("{} // note", "a comment"), ("```json\n{}\n```", "a Markdown code fence"), ("{}\n```", "a Markdown"),
    ])
    func whatIsNearlyJSONIsNamed(text: String, cause: String) async {
        await expectFailure(.decoding, cause) { try JSON(data: text.data) }
    }

    @Test(arguments: [#"[{"name":"a"}]"#, "[\n  {\"name\": \"a\"}\n]", "[{\"name\":\"a\"},\n{\"name\":\"b\"}]"])
    func anArrayIsNotJSONLines(body: String) async {
        await expectFailure(.decoding, "one JSON array") {
            for try await _ in try await stubbed(reply: .text(body)).1.stream().jsonLines(Brewer.self) {}
        }
    }

    @Test func aLineThatIsMeantToBeAnArrayGetsNoSuchAdvice() async {
        let error = await expectFailure(.decoding, "at [1]") {
            for try await _ in try await stubbed(reply: .text(#"[1,"a"]"#)).1.stream().jsonLines([Int].self) {}
        }
        #expect(error?.message.contains("one JSON array") == false)
    }
}
