import Foundation

/// A model that knows where it was decoded. It is not `Sendable`, as a model need not be.
final class Witness: Decodable {
    let wasDecodedOnMain: Bool

    init(from decoder: any Decoder) { wasDecodedOnMain = isOnMainQueue }
}

private let mainKey: DispatchSpecificKey<Bool> = {
    let key = DispatchSpecificKey<Bool>()
    DispatchQueue.main.setSpecific(key: key, value: true)
    return key
}()

var isOnMainQueue: Bool { DispatchQueue.getSpecific(key: mainKey) == true }
