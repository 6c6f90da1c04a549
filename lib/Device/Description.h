// Gives meaning to the fields of a device's description.

#ifndef TUNER_LIB_DEVICE_DESCRIPTION_H
#define TUNER_LIB_DEVICE_DESCRIPTION_H

#include "Support/FlatFile.h"
#include "tuner/Device/Device.h"

namespace tuner {

/// The keys of a description, in the order in which to show them.
ArrayRef<StringLiteral> getDeviceKeys();

/// `loc` is that of the whole description.
FailureOr<Device> interpretDescription(ArrayRef<Field> fields, Location loc);

/// The inverse of `Device::fields`.
FailureOr<std::vector<Field>> unpackDescription(DictionaryAttr fields,
                                                Location loc);

} // namespace tuner

#endif // TUNER_LIB_DEVICE_DESCRIPTION_H
