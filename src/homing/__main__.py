import gc
import sys


def main() -> None:
    if sys.argv[1:2] == ["go"]:
        gc.disable()  # one trip keeps nearly all that it loads, so the search for garbage would be in vain
    try:
        from homing.cli import app

        app.main()
    except KeyboardInterrupt:  # before Typer has taken over
        print("homing: Interrupted.", file=sys.stderr)
        sys.exit(130)
    finally:
        gc.freeze()  # or Python would spend half a second taking PyTorch apart


if __name__ == "__main__":
    main()
