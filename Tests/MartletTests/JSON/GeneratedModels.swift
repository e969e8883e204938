import Martlet

/// The shape of a model that is made up from a seed. It can write a value of that shape, and read one.
indirect enum Shape: Sendable {
    case leaf(Int)
    case optional(Shape)
    case array(Shape)
    case object([(name: String, shape: Shape, way: Way)])

    /// How a member is reached.
    enum Way: CaseIterable {
        case plain, ifPresent, nested, superCoder
    }

    static let names = [
        "id", "a", "userID", "firstName", "myURLProperty", "_x", "x_", "line2Text", "aB1c", "é", "Éa", "a\"b", "a b",
        "", "1",
        "aVeryLongKeyThatIsNotSmall", "aVeryLongKeyThatIsNot", "snake_already", "html5", "a!", "super",
    ]

    static func random(depth: Int, using random: inout Seeded) -> Shape {
        switch depth == 0 ? 0 : Int.random(in: 0..<6, using: &random) {
        case 0, 1: return .leaf(Int.random(in: Leaves.makers.indices, using: &random))
        case 2: return .optional(.random(depth: depth - 1, using: &random))
        case 3: return .array(.random(depth: depth - 1, using: &random))
        default:
            let chosen = names.shuffled(using: &random).prefix(Int.random(in: 0...6, using: &random))
            return .object(
                chosen.map {
                    ($0, .random(depth: depth - 1, using: &random), Way.allCases.randomElement(using: &random)!)
                })
        }
    }
}

struct Written: Encodable {
    let shape: Shape
    let seed: UInt64

    func encode(to encoder: any Encoder) throws {
        var random = Seeded(state: seed)
        switch shape {
        case .leaf(let index):
            var container = encoder.singleValueContainer()
            try container.encode(Leaves.makers[index](&random))
        case .optional(let shape):
            try (Bool.random(using: &random) ? Written(shape: shape, seed: random.next()) : nil).encode(to: encoder)
        case .array(let shape):
            var container = encoder.singleValueContainer()
            try container.encode(
                (0..<Int.random(in: 0...3, using: &random)).map { _ in Written(shape: shape, seed: random.next()) })
        case .object(let members):
            var object = encoder.container(keyedBy: AnyKey.self)
            for (name, shape, way) in members {
                let (key, value) = (AnyKey(stringValue: name), Written(shape: shape, seed: random.next()))
                switch way {
                case .plain: try object.encode(value, forKey: key)
                case .ifPresent: try object.encodeIfPresent(Bool.random(using: &random) ? value : nil, forKey: key)
                case .superCoder: try value.encode(to: object.superEncoder(forKey: key))
                case .nested:
                    var array = object.nestedUnkeyedContainer(forKey: key)
                    try array.encode(value)
                }
            }
        }
    }
}

/// What was read, as text. Its shape comes through `userInfo`.
struct Read: Decodable {
    static let shapeKey = CodingUserInfoKey(rawValue: "shape")!

    let text: String

    init(from decoder: any Decoder) throws {
        text = try Self.read(decoder.userInfo[Self.shapeKey] as! Shape, from: decoder)
    }

    private static func read(_ shape: Shape, from decoder: any Decoder) throws -> String {
        switch shape {
        case .leaf(let index):
            var random = Seeded(state: 0)
            func decode<Leaf: Codable>(like sample: Leaf) throws -> any Encodable {
                try decoder.singleValueContainer().decode(Leaf.self)
            }
            let sample = Leaves.makers[index](&random)
            let value = try decode(like: sample)
            let encoder = JSONEncoder()
            encoder.outputFormatting = .sortedKeys
            encoder.nonConformingFloatEncodingStrategy = .convertToString(
                positiveInfinity: "+", negativeInfinity: "-", nan: "?")
            return String(decoding: try encoder.encode(value), as: UTF8.self)
        case .optional(let shape):
            return try decoder.singleValueContainer().decodeNil() ? "nil" : read(shape, from: decoder)
        case .array(let shape):
            var (array, text) = (try decoder.unkeyedContainer(), "[")
            while !array.isAtEnd { text += try read(shape, from: array.superDecoder()) + "," }
            return text
        case .object(let members):
            let object = try decoder.container(keyedBy: AnyKey.self)
            return try members.reversed().map { name, shape, way in
                let key = AnyKey(stringValue: name)
                if way == .ifPresent, try !object.contains(key) || object.decodeNil(forKey: key) { return "absent" }
                if way == .plain { _ = try object.decodeNil(forKey: key) }
                guard way == .nested else { return try read(shape, from: object.superDecoder(forKey: key)) }
                var array = try object.nestedUnkeyedContainer(forKey: key)
                return try read(shape, from: array.superDecoder())
            }.joined(separator: ",")
        }
    }
}

/// Types with synthesized or hand-written conformances, each with a way to make a value.
enum Leaves {
    enum Event: Codable {
        case none
        case moved(x: Int, toY: Double?)
        case named(String, [Int8])
    }

    enum Colour: String, Codable, CodingKeyRepresentable, CaseIterable { case red, darkBlue }

    struct Numbered: Codable {
        enum CodingKeys: Int, CodingKey { case first = 7, secondOne }

        let first: UInt16
        let secondOne: [Float]?
    }

    struct Optionals: Codable {
        var flag: Bool?, text: String?, count: Int?, ratio: Double?, small: UInt8?, wide: Int64?, date: Date?,
            float: Float?
    }

    class Base: Codable { var baseName = "base" }

    final class Derived: Base {
        enum Keys: CodingKey { case level }

        var level = 0

        init(level: Int) {
            self.level = level
            super.init()
        }

        required init(from decoder: any Decoder) throws {
            let container = try decoder.container(keyedBy: Keys.self)
            level = try container.decode(Int.self, forKey: .level)
            try super.init(from: container.superDecoder())
        }

        override func encode(to encoder: any Encoder) throws {
            var container = encoder.container(keyedBy: Keys.self)
            try container.encode(level, forKey: .level)
            try super.encode(to: container.superEncoder())
        }
    }

    @available(macOS 15, iOS 18, tvOS 18, watchOS 11, *)
    struct Wide: Codable {
        let signed: Int128, unsigned: UInt128?, list: [Int128]
    }

    static func text(_ random: inout Seeded) -> String {
        let parts = [
            "a", "plain words of some length", "\"", "\\", "/", "\n", "\u{8}", "\u{1F}", "é", "e\u{301}", "日本", "😀",
            "\u{7F}",
        ]
        return (0..<random.next() % 5).map { _ in parts.randomElement(using: &random)! }.joined()
    }

    static func whole<Whole: FixedWidthInteger>(_ random: inout Seeded) -> Whole {
        [.min, .max, 0, Whole(truncatingIfNeeded: random.next() >> (random.next() % 64))].randomElement(using: &random)!
    }

    static func real(_ random: inout Seeded) -> Double {
        let scale = pow(10, Double(Int.random(in: -30...30, using: &random)))
        let choices = [
            Double(bitPattern: random.next()), Double.random(in: -1...1, using: &random) * scale, -0.0, 5, 0.25, 1e21,
        ]
        return random.next() % 60 == 0 ? .infinity : choices.randomElement(using: &random)!
    }

    static let makers: [@Sendable (inout Seeded) -> any Codable] = [
        { Bool.random(using: &$0) }, { text(&$0) }, { real(&$0) }, { Float(real(&$0).remainder(dividingBy: 1e30)) },
        { whole(&$0) as Int }, { whole(&$0) as Int8 }, { whole(&$0) as Int32 }, { whole(&$0) as UInt },
        { whole(&$0) as UInt64 },
        { Decimal(whole(&$0) as Int32) / 1000 },
        { Decimal(sign: .minus, exponent: Int($0.next() % 100) - 50, significand: 123) },
        { URL(string: "https://h.test/\($0.next())?a=b")! }, { $0.data(count: 7) },
        { Date(timeIntervalSince1970: Double($0.next() % 4_000_000_000)) },
        { [text(&$0), text(&$0)] }, { [whole(&$0) as Int, 1] }, { [[real(&$0)], [], [1, 2]] }, { [text(&$0), nil] },
        { ["some_key": whole(&$0) as Int] }, { ["otherKey": [text(&$0): true]] }, { [whole(&$0) as Int: "a"] },
        { [Colour.allCases.randomElement(using: &$0)!: 1] }, { [Bool.random(using: &$0): "pairs"] },
        {
            [Event.none, .moved(x: whole(&$0), toY: real(&$0)), .named(text(&$0), [whole(&$0)])].randomElement(
                using: &$0)!
        },
        { Numbered(first: whole(&$0), secondOne: [0.1]) }, { Derived(level: whole(&$0)) },
        {
            Optionals(
                flag: true, text: text(&$0), count: 1, ratio: 0.5, small: whole(&$0), wide: whole(&$0), float: 0.3)
        },
        { _ in Optionals(date: Date(timeIntervalSince1970: 5)) },
        { random in
            guard #available(macOS 15, iOS 18, tvOS 18, watchOS 11, *) else { return 0 }
            return Wide(signed: whole(&random), unsigned: whole(&random), list: [whole(&random)])
        },
    ]
}
