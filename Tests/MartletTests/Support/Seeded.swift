import Martlet

/// A repeatable generator, so that a failure can be replayed.
struct Seeded: RandomNumberGenerator {
    var state: UInt64

    mutating func next() -> UInt64 {
        state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
        return (state ^ state >> 32) &* 0x2545_F491_4F6C_DD1D
    }

    mutating func data(count: Int) -> Data { Data((0..<count).map { _ in UInt8(truncatingIfNeeded: next() >> 40) }) }
}
