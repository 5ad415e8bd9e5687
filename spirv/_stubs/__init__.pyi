# The extension's types, with a file for each folder of src/_spirv/python.
