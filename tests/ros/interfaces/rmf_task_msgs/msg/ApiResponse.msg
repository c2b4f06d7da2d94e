# For tests: the fields that Open-RMF's message has in Humble, Jazzy and Kilted.
uint8 TYPE_UNINITIALIZED=0
uint8 TYPE_ACKNOWLEDGE=1
uint8 TYPE_RESPONDING=2
uint8 type
string json_msg
string request_id
