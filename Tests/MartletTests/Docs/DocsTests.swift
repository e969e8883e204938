import Martlet
import Testing

@Suite(.bounded) struct DocsTests {
    @Test func everySampleIsCompiled() throws {
        let here = URL(fileURLWithPath: #filePath).deletingLastPathComponent()
        let root = here.appendingPathComponent("../../..").standardized
        let manual = root.appendingPathComponent("Sources/Martlet/Martlet.docc")
        func files(in folder: URL) throws -> [URL] {
            try FileManager.default.contentsOfDirectory(
                at: folder, includingPropertiesForKeys: nil, options: .skipsHiddenFiles)
        }
        let articles = try files(in: manual)
        // The formatter may move line breaks and add trailing commas.
        func squeezed(_ text: String) -> String { text.filter { !$0.isWhitespace && $0 != "," } }
        let program = root.appendingPathComponent("Tests/Consumer/Sources/Poller/main.swift")
        let sources = try files(in: here) + [program]
        let readme = root.appendingPathComponent("README.md")
        // `.ci/app` compiles and runs the README's first sample as it stands.
        let first = try String(contentsOf: readme, encoding: .utf8).components(separatedBy: "```")[1]
        let compiled = squeezed(try sources.map { try String(contentsOf: $0, encoding: .utf8) }.joined() + first)
        var count = 0
        for article in articles + [readme] {
            for block in try String(contentsOf: article, encoding: .utf8).components(separatedBy: "```swift")
                .dropFirst()
            {
                let sample = block.components(separatedBy: "```")[0]
                let isCompiled = compiled.contains(squeezed(sample))
                #expect(isCompiled, "\(article.lastPathComponent): \(sample)")
                count += 1
            }
        }
        #expect(count > 20)
    }
}
