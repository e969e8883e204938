import Martlet
import MartletTesting
import Testing

@Suite(.bounded) struct CharsetTests {
    /// The bytes are those of Python's codecs.
    static let samples: [(label: String, bytes: [UInt8], text: String)] = [
        ("GBK", [0xC4, 0xA3, 0xCA, 0xBD], "模式"),
        ("gb2312", [0xE9, 0x46, 0x80], "镕€"), ("gbk", [0x80], "€"), ("gb18030", [0xA2, 0xE3], "€"),
        ("big5", [0xA3, 0xE1, 0xA1, 0xFE], "€／"), ("Big5-HKSCS", [0x88, 0x40, 0xC6, 0xA1], "㇀①"),
        ("us-ascii", [0x63, 0xE9, 0x80], "cé€"), ("EUC-JP", [0xAD, 0xA1], "①"),
        ("gb18030", [0x94, 0x39, 0xFC, 0x36], "😀"),
        ("macintosh", [0x63, 0x61, 0x66, 0x8E], "café"),
        ("x-mac-cyrillic", [0x8F, 0xF0], "Пр"),
        ("EUC-JP", [0x61, 0x62, 0x63], "abc"),
        ("euc-jp", [0xC6, 0xFC, 0xCB, 0xDC], "日本"),
        ("ISO-2022-JP", [0x1B, 0x24, 0x42, 0x46, 0x7C, 0x4B, 0x5C, 0x1B, 0x28, 0x42], "日本"),
        ("Shift_JIS", [0x87, 0x40, 0x5C, 0x7E], "①\\~"),
        ("EUC-KR", [0x8C, 0x63, 0xB9, 0xE6], "똠방"),
        ("ks_c_5601-1987", [0xC7, 0xD1], "한"),
        ("Big5", [0xA4, 0xA4, 0xA4, 0xE5], "中文"),
        ("ISO-8859-15", [0xA4], "€"),
        ("cp1251", [0xCF, 0xF0], "Пр"),
        ("Windows_1250", [0xA3, 0xF3], "Łó"),
        ("KOI8-R", [0xF0, 0xD2], "Пр"),
        ("KOI8-U", [0xA7, 0xA4], "їє"),
        ("IBM866", [0x8F, 0xE0], "Пр"),
        ("TIS-620", [0xE4, 0xB7, 0xC2, 0x80], "ไทย€"),
        ("iso-8859-9", [0xF0, 0x80], "ğ€"),
        ("ISO-8859-8-I", [0xF9, 0xEC], "של"),
        ("windows-1255", [0xF9, 0xEC], "של"),
        ("windows-1256", [0xD3, 0xE1], "سل"),
        ("windows-1258", [0xF0, 0x61], "đa"),
        ("latin-2", [0xA3, 0xF3], "Łó"),
        ("iso-8859-16", [0xBA], "ș"),
        ("ISO_8859-1:1987", [0xE9, 0x93], "é“"), ("ISO_8859-2:1987", [0xA3], "Ł"), ("iso-8859-99", [0xC3, 0xA9], "é"),
        ("csShiftJIS", [0x5C, 0x7E], "\\~"), ("csEUCKR", [0x81, 0x41], "갂"), ("ANSI_X3.4-1968", [0xC3, 0xA9], "é"),
        ("utf-7", Array("+ADw-".utf8), "+ADw-"), ("iso-2022-jp", [0x1B, 0x28, 0x49, 0x31, 0x1B, 0x28, 0x42], "ｱ"),
        ("latin1", [0x80, 0x81, 0xE9], "€\u{81}é"), ("us-ascii", [0xC3, 0xA9], "é"), ("none", [0xC3, 0xA9], "é"),
        ("", [0xC3, 0xA9], "é"), ("ascii//IGNORE", [0xC3, 0xA9], "é"), ("GBK", [0xEF, 0xBB, 0xBF, 0xC3, 0xA9], "é"),
    ]

    private func response(_ data: Data, _ type: String) -> Response {
        Response(headers: ["Content-Type": type], url: URL(string: "https://h.test")!, data: data)
    }

    @Test(arguments: samples) func theWebsCharsetsAreRead(label: String, bytes: [UInt8], text: String) throws {
        #expect(try response(Data(bytes), "text/plain; charset=\(label)").text() == text)
    }

    @Test func aLongTextIsReadWholeAndABrokenOneNotAtAll() async throws {
        let long = Data(repeatElement([0xC4, 0xA3], count: 50_000).joined())
        #expect(try response(long, "text/plain; charset=GBK").text() == String(repeating: "模", count: 50_000))
        await expectFailure(.decoding, "GBK") { try response(long.dropLast(), "text/plain; charset=GBK").text() }
    }

    #if os(Linux)
        @Test(arguments: [("EUC-JP", [0xFC, 0xE2]), ("Big5", [0xC6, 0xA1])] as [(String, [UInt8])])
        func aCodeThatWouldBeMisreadIsRefused(label: String, bytes: [UInt8]) async {
            await expectFailure(.decoding, label) { try response(Data(bytes), "text/plain; charset=\(label)").text() }
        }
    #endif

    @Test func theCallerMayNameTheCharset() async throws {
        let mislabelled = response(Data([0xCF, 0xF0]), "text/plain; charset=utf-8")
        #expect(try mislabelled.text(charset: "windows-1251") == "Пр")
        await expectFailure(.invalidRequest, "klingon") { try mislabelled.text(charset: "klingon") }
    }

    @Test func jsonIsUTF8WhereItCanBe() throws {
        let text = #"{"name":"Café’s"}"#
        for label in ["ISO-8859-1", "GBK", "utf-16"] {
            #expect(try response(text.data, "application/json;charset=\(label)").decode() == Brewer(name: "Café’s"))
            #expect(try response(text.data, "application/json;charset=\(label)").text() == text)
        }
        let escaped = Data([0x22, 0x1B, 0x24, 0x42, 0x46, 0x7C, 0x1B, 0x28, 0x42, 0x22])
        #expect(try response(escaped, "application/json;charset=ISO-2022-JP").json() == "日")
    }

    @Test func aMarkCountsOnlyAtTheStartOfAStream() async throws {
        func lines(_ bytes: [UInt8]) async throws -> [String] {
            let (_, service) = stubbed(
                reply: .data(Data(bytes), headers: ["Content-Type": "text/plain; charset=latin1"]))
            return try await service.stream().lines.reduce(into: []) { $0.append($1) }
        }
        #expect(try await lines([0x61, 0x0A, 0xFF, 0xFE, 0x61, 0x62]) == ["a", "ÿþab"])
        #expect(try await lines([0xEF, 0xBB, 0xBF, 0x61, 0x0A, 0xC3, 0xA9]) == ["a", "é"])
    }
}
