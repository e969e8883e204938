import Martlet

// libFuzzer's entry points. `.ci/stress` builds this with ParserTarget.swift, and runs it in a scratch directory.

private let target = ParserTarget(rawValue: ProcessInfo.processInfo.environment["MARTLET_FUZZ"] ?? "")!
private let folder = URL(fileURLWithPath: FileManager.default.currentDirectoryPath)

@_cdecl("LLVMFuzzerInitialize")
public func writeSeeds(_: UnsafeRawPointer?, _: UnsafeRawPointer?) -> CInt {
    for (index, seed) in target.seeds.enumerated() {
        try! seed.write(to: folder.appendingPathComponent("corpus/\(index)"))
    }
    return 0
}

@_cdecl("LLVMFuzzerTestOneInput")
public func runOneInput(_ start: UnsafeRawPointer, _ count: Int) -> CInt {
    let (data, done) = (Data(bytes: start, count: count), DispatchSemaphore(value: 0))
    Task {
        try! await target.run(data, in: folder)
        done.signal()
    }
    done.wait()
    return 0
}
