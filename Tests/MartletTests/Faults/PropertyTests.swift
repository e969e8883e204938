import Martlet
import Testing

@Suite(.bounded) struct PropertyTests {
    private static let fragments = [
        "\"", "\\", "%", "/", "..", ":", ";", ",", "=", "\r", "\n", "\0", " ", "-", "[", "{", "<", "@", "\u{301}", "é",
        "1e999",
        "99999999999999999999", "9223372036854775807",
    ].map(\.data)

    @Test(arguments: ParserTarget.allCases) func mutatedInputBreaksNothing(target: ParserTarget) async throws {
        let (scratch, seeds) = (try Scratch(), target.seeds)
        var random = Seeded(state: 7)
        for round in 0..<sized(200, long: 20_000) {
            var data = seeds[round % seeds.count]
            for _ in 0..<(round < seeds.count ? 0 : Int.random(in: 1...4, using: &random)) {
                let start = Int.random(in: 0...data.count, using: &random)
                let end = min(start + Int.random(in: 0...3, using: &random), data.count)
                let choices = [
                    Data(), random.data(count: end - start), Self.fragments.randomElement(using: &random) ?? Data(),
                ]
                data = Data(data.prefix(start) + choices[Int.random(in: 0..<3, using: &random)] + data.dropFirst(end))
            }
            await #expect(throws: Never.self, "Input: \(data.base64EncodedString())") {
                try await target.run(data, in: scratch.url)
            }
        }
    }

    @Test func doublesSurviveARoundTrip() throws {
        var random = Seeded(state: 8)
        let values = (0..<2000).map { _ in Double(bitPattern: random.next()) }.filter(\.isFinite)
        #expect(try JSON(data: JSON(values.map { JSON($0) }).data()).array?.map(\.double) == values)
    }

    @Test func datesAgreeWithFoundation() async throws {
        var random = Seeded(state: 9)
        let dates = (0..<500).map { _ in
            Date(timeIntervalSince1970: Double(Int.random(in: -9_000_000_000...250_000_000_000, using: &random)))
        }
        let texts = JSON(dates.map { JSON($0.formatted(.iso8601)) })
        #expect(try texts.decode([Date].self) == dates)
        #expect(try await sent { $0.POST(options: [.BodyJSON(dates)]) }.body?.data() == texts.data())
    }
}
