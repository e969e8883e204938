import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct DecodingTests {
    func response(_ data: Data, type: String = "application/json") -> Response {
        Response(headers: ["Content-Type": type], url: URL(string: "https://h.test")!, data: data)
    }

    @Test(arguments: ["", " \r\n", "\u{FEFF}"]) func emptyBody(text: String) async throws {
        #expect(try response(text.data).json().isNull)
        #expect(try response(text.data).decode(Brewer?.self) == nil)
        await expectFailure(.decoding, "empty body") { try response(text.data).decode(Brewer.self) }
    }

    @Test func htmlIsShownForWhatItIs() async {
        let page = response("<html>Sign in\n".data, type: "text/html; charset=utf-8")
        let facts = "status 200, text/html, body starts: <html>Sign in"
        await expectFailure(.decoding, facts) { try page.json() }
        let error = await expectFailure(.decoding, facts) { try page.decode(Brewer.self) }
        #expect(error?.response?.data == page.data)
    }

    @Test func aBrokenBodyKeepsItsSecrets() async {
        let error = await expectFailure(.decoding, "access_token") {
            try response(#"{"a":1,"access_token": "hunter2"#.data).json()
        }
        #expect(error?.description.contains("hunter2") == false)
    }

    @Test(arguments: ["{}", #"{"name":null}"#, #"{"name":7}"#]) func mismatchNamesThePath(last: String) async {
        let good = String(repeating: #"{"name":"a"},"#, count: 3)
        await expectFailure(.decoding, "brewers[3].name") {
            try response("{\"brewers\":[\(good)\(last)]}".data).decode([String: [Brewer]].self)
        }
    }

    @Test(arguments: [String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian])
    func unicodeJSON(encoding: String.Encoding) throws {
        for mark in ["", "\u{FEFF}"] {
            let reply = response(try #require("\(mark){\"name\":\"é😀\"}\r\n".data(using: encoding)))
            #expect(try reply.json() == ["name": "é😀"])
            #expect(try reply.decode() == Brewer(name: "é😀"))
        }
    }

    @Test func charsets() async throws {
        #expect(try response(Data([0xC3, 0xA9]), type: "text/plain").text() == "é")
        #expect(try response(Data([0xE9]), type: "text/plain; charset=ISO-8859-1").text() == "é")
        #expect(try response(Data([0x80]), type: "text/plain;CHARSET=\"windows-1252\"").text() == "€")
        #expect(try response(Data([0x82, 0xA0]), type: "text/plain; charset=Shift_JIS").text() == "あ")
        #expect(try response(Data([0xDF]), type: "text/plain; charset=windows-1251").text() == "Я")
        #expect(try response(Data([0x22, 0xE9, 0x22]), type: "application/json; charset=latin1").json() == "é")
        await expectFailure(.decoding, "not valid UTF-8") { try response(Data([0xE9])).text() }
        await expectFailure(.decoding, "klingon") { try response(Data([0xE9]), type: "a/b; charset=klingon").text() }
        await expectFailure(.decoding, "utf16") { try response(Data([0xFF, 0xFE, 0x41])).text() }
    }

    @Test func dates() async throws {
        let text =
            #"["2024-03-01T10:00:00Z","2024-03-01T11:00:00.123456+01:00","2024-03-01 05:00:00-0500","2024-03-01"]"#
        let seconds = try response(text.data).decode([Date].self).map { $0.timeIntervalSince1970 - 1_709_287_200 }
        #expect(seconds.map { ($0 * 1e6).rounded() } == [0, 123_456, 0, -36_000e6])
        for bad in ["2023-02-29T00:00:00Z", "2024-03-01T10:00:00", "yesterday"] {
            await expectFailure(.decoding, "RFC 3339") { try response("[\"\(bad)\"]".data).decode([Date].self) }
        }
    }

    /// Foundation's own calendar is Julian before 1582, so the test counts the days itself.
    @Test func everyMonthOfTheYears0To9999() throws {
        var texts: [String] = []
        var dates: [Date] = []
        var start = -62_167_219_200.0
        for year in 0...9999 {
            let isLeap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
            for (month, days) in zip(1..., [31, isLeap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
                let prefix = String(10_000 + year).dropFirst() + "-" + String(100 + month).dropFirst()
                texts += ["\(prefix)-01T00:00:00Z", "\(prefix)-\(days)T23:59:59Z"]
                dates.append(Date(timeIntervalSince1970: start))
                start += Double(days) * 86_400
                dates.append(Date(timeIntervalSince1970: start - 1))
            }
        }
        let body = try JSONEncoder().encode(texts)
        #expect(try response(body).decode([Date].self).elementsEqual(dates))
        let written = try WebService(baseURLString: "https://h.test").makeRequest(.PUT, options: [.BodyJSON(dates)])
        #expect(written.body?.inMemory?.elementsEqual(body) == true)
    }

    @Test func theLastDateCanBeSentBack() async throws {
        let last = try response(#""9999-12-31T23:59:59.9999999Z""#.data).decode(Date.self)
        #expect(
            try await sent { $0.PUT(options: [.BodyJSON([last])]) }.bodyText.hasPrefix(#"["9999-12-31T23:59:59.9999"#))
    }

    @Test func datesThatDoNotExist() async throws {
        for day in ["1900-02-29", "2100-02-29", "2024-02-30", "2024-04-31", "9999-12-32", "2024-13-01", "2024-01-00"] {
            await expectFailure(.decoding, "RFC 3339") { try response("\"\(day)\"".data).decode(Date.self) }
        }
        for seconds in [-62_167_219_201, 253_402_300_800, 1e19, -1e300, .infinity, .nan] {
            await expectFailure(.invalidRequest, "years 0 to 9999") {
                try await sent { $0.PUT(options: [.BodyJSON([Date(timeIntervalSince1970: seconds)])]) }
            }
        }
    }

    @Test func codersAreConfigurable() async throws {
        struct Visit: Codable, Equatable { let firstSeen: Date }
        var (stub, service) = stubbed()
        stub.on(.POST, "/") { .json($0.bodyJSON) }
        service.coding = .snakeCase
        let visit = Visit(firstSeen: Date(timeIntervalSince1970: 1.5))
        #expect(try await service.POST(options: [.BodyJSON(visit)]).value.decode() == visit)
        struct Slip: Decodable { let firstID: Int }
        let foundations = JSONCoding(decoder: { $0.keyDecodingStrategy = .convertFromSnakeCase })
        await expectFailure(.decoding, "userId") { try JSON(["first_id": 1]).decode(Slip.self, coding: foundations) }
        service.coding = JSONCoding(
            decoder: { $0.dateDecodingStrategy = .secondsSince1970 },
            encoder: { $0.dateEncodingStrategy = .secondsSince1970 })
        #expect(try await service.POST(options: [.BodyJSON(visit)]).value.decode() == visit)
        #expect(
            stub.requests.map(\.bodyText) == [#"{"first_seen":"1970-01-01T00:00:01.500Z"}"#, #"{"firstSeen":1.5}"#])
    }
}
