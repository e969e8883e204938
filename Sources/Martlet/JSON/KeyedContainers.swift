/// Keeps the type of the container for each type of key, in one decode or in one encode.
///
/// To make a `KeyedReader<Key>`, the runtime looks up that type and its conformance, which is a twentieth of a decode.
/// A generic class has both at hand. Each maker is kept as its base class, which can be named with no lookup.
struct KeyedContainers: ~Copyable {
    class Maker<Key: CodingKey> {
        class func container(for object: ObjectReader) -> KeyedDecodingContainer<Key> {
            KeyedDecodingContainer(KeyedReader(object: object))
        }

        class func container(for object: ModelEncoder) -> KeyedEncodingContainer<Key> {
            KeyedEncodingContainer(KeyedWriter(object: object))
        }
    }

    private final class ReaderMaker<Reader: ObjectReading>: Maker<Reader.Key> {
        override class func container(for object: ObjectReader) -> KeyedDecodingContainer<Reader.Key> {
            KeyedDecodingContainer(Reader(object: object))
        }
    }

    private final class WriterMaker<Writer: ObjectWriting>: Maker<Writer.Key> {
        override class func container(for object: ModelEncoder) -> KeyedEncodingContainer<Writer.Key> {
            KeyedEncodingContainer(Writer(object: object))
        }
    }

    private var makers = TypeTable<AnyClass>()

    @inline(__always)
    mutating func readerMaker<Key: CodingKey>(keyedBy type: Key.Type) -> Maker<Key>.Type {
        identityCast(makers.value(for: type) { ReaderMaker<KeyedReader<Key>>.self })
    }

    @inline(__always)
    mutating func writerMaker<Key: CodingKey>(keyedBy type: Key.Type) -> Maker<Key>.Type {
        identityCast(makers.value(for: type) { WriterMaker<KeyedWriter<Key>>.self })
    }
}

private protocol ObjectReading: KeyedDecodingContainerProtocol {
    init(object: ObjectReader)
}

private protocol ObjectWriting: KeyedEncodingContainerProtocol {
    init(object: ModelEncoder)
}

extension KeyedReader: ObjectReading {}
extension KeyedWriter: ObjectWriting {}
