import Martlet
import Testing

@Suite(.bounded) struct JSONTests {
    @Test func typesDigitsAndOrderSurvive() throws {
        let text = #"{"n":1,"b":true,"id":9007199254740993,"x":0.30000000000000004,"big":123456789012345678901.50}"#
        let json = try JSON(data: text.data)
        #expect(try json.data() == text.data)
        #expect(json["n"].bool == nil && json["b"].int == nil && json["b"].bool == true)
        #expect(json["id"].int == 9_007_199_254_740_993)
        #expect(json["x"].double == 0.1 + 0.2)
        #expect(json["big"].int == nil && json["big"].decimal == Decimal(string: "123456789012345678901.5"))
        #expect(try JSONDecoder().decode(JSON.self, from: JSONEncoder().encode(json)) == json)
    }

    @Test func numbersAreEqualByValue() throws {
        let json = try JSON(data: "[100, 1e2, 100.0, 1000E-1, -0, 0.5, 1e400, 1e99999999999999999999]".data)
        #expect(Set(json.array?.prefix(4) ?? []) == [100])
        #expect(json.array?.map(\.int) == [100, 100, 100, 100, 0, nil, nil, nil])
        #expect(json[6].double == nil && json[7].decimal == nil)
        #expect(json[0] != "100" && JSON(1) != true)
    }

    @Test func missingValuesReadAsNull() {
        var json: JSON = ["a": [1, "two", nil, 3.5]]
        #expect(json["a"][1].string == "two" && json["a"][3].double == 3.5)
        #expect([json["a"][2], json["a"][9], json["a"][-1], json["b"]["c"], json[0]].allSatisfy { $0.isNull })
        json["b"]["c"] = true
        #expect(json == ["b": ["c": true], "a": [1, "two", nil, 3.5]])
    }

    @Test(arguments: [3, 100]) func theLastDuplicateKeyWins(count: Int) throws {
        var json = try JSON(data: "{\((0..<count).map { "\"k\($0)\":\($0)," }.joined())\"k1\":-1}".data)
        #expect(json["k1"] == -1 && json.object?["k1"] == -1 && json.object?.count == count)
        json["new"] = 7
        #expect(json["new"] == 7 && json["k2"] == 2)
    }

    @Test func writesEscapesAndIndents() throws {
        let json: JSON = ["s": "\"\\\n\u{1}é😀/", "e": [], "o": ["k": [1]]]
        #expect(json.description == #"{"s":"\"\\\n\u0001é😀/","e":[],"o":{"k":[1]}}"#)
        #expect(try json["o"].data(pretty: true) == "{\n  \"k\": [\n    1\n  ]\n}".data)
        #expect(try JSON(data: #""\ud83d\ude00\u00e9""#.data) == "😀é")
    }

    @Test func errorsSayWhere() async {
        await expectFailure(.decoding, "line 2, column 8") { try JSON(data: "{\n  \"é\": x}".data) }
        await expectFailure(.decoding, "ends too soon") { try JSON(data: "[1,".data) }
        await expectFailure(.decoding, "UTF-8") { try JSON(data: Data([0x22, 0xE9, 0x22])) }
        await expectFailure(.invalidRequest, "a[1]") { try (["a": [1, JSON(Double.nan)]] as JSON).data() }
    }

    @Test func depthIsLimitedAndCostsNoStack() async throws {
        @Sendable func nested(_ depth: Int) -> Data {
            (String(repeating: "[", count: depth) + String(repeating: "]", count: depth)).data
        }
        #expect(
            try await onSmallStack {
                let json = try JSON(data: nested(512))
                return try json.data() == nested(512) && Set([json, JSON(data: nested(512))]).count == 1
            })
        for depth in [513, 100_000] {
            await expectFailure(.decoding, "512") { try await onSmallStack { try JSON(data: nested(depth)) } }
        }
    }
}
