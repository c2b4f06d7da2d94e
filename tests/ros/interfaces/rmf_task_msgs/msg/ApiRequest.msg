# For tests: the fields that Open-RMF's message has in Humble, Jazzy and Kilted.
string json_msg
string request_id
