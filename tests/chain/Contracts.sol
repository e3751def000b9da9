// SPDX-License-Identifier: MIT
pragma solidity 0.8.28;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC20Permit} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Permit.sol";
import {ERC3009} from "@openzeppelin/contracts/token/ERC20/extensions/draft-ERC3009.sol";

contract Token is ERC20Permit, ERC3009 {
    constructor() ERC20("Test Dollar", "TUSD") ERC20Permit("Test Dollar") {}

    function decimals() public pure override returns (uint8) { return 6; }
    function version() external pure returns (string memory) { return "1"; }
    function mint(address to, uint256 amount) external { _mint(to, amount); }
}

struct Permitted { address token; uint256 amount; }
struct Permit { Permitted permitted; uint256 nonce; uint256 deadline; }
struct Payout { address to; uint256 amount; }

interface Permit2 {
    function permitWitnessTransferFrom(Permit calldata, Payout calldata, address, bytes32, string calldata, bytes calldata) external;
}

Permit2 constant PERMIT2 = Permit2(0x000000000022D473030F116dDEE9F6B43aC78BA3);

// The two proxies are stand-ins, written to the SDK's ABI. The real Permit2 checks signature, deadline, maximum and nonce.
abstract contract Proxy {
    function pay(Permit calldata permit, Payout memory payout, address owner, bytes32 witness, string memory shape, bytes calldata signature) internal {
        require(payout.amount > 0);
        string memory types = string.concat("Witness witness)TokenPermissions(address token,uint256 amount)", shape);
        PERMIT2.permitWitnessTransferFrom(permit, payout, owner, witness, types, signature);
    }
}

contract ExactProxy is Proxy {
    struct Witness { address to; uint256 validAfter; }
    string constant SHAPE = "Witness(address to,uint256 validAfter)";

    function settle(Permit calldata permit, address owner, Witness calldata witness, bytes calldata signature) external {
        require(block.timestamp >= witness.validAfter);
        pay(permit, Payout(witness.to, permit.permitted.amount), owner, keccak256(abi.encode(keccak256(bytes(SHAPE)), witness)), SHAPE, signature);
    }
}

contract UptoProxy is Proxy {
    struct Witness { address to; address facilitator; uint256 validAfter; }
    string constant SHAPE = "Witness(address to,address facilitator,uint256 validAfter)";

    function settle(Permit calldata permit, uint256 amount, address owner, Witness calldata witness, bytes calldata signature) external {
        require(block.timestamp >= witness.validAfter && msg.sender == witness.facilitator);
        pay(permit, Payout(witness.to, amount), owner, keccak256(abi.encode(keccak256(bytes(SHAPE)), witness)), SHAPE, signature);
    }
}

// A service that is paid under a mandate.
contract Shop {
    ERC20 immutable token;

    constructor(ERC20 paymentToken) { token = paymentToken; }

    function pay(bytes32, uint256, uint256 amount) external { token.transferFrom(msg.sender, address(this), amount); }
    function draw(address owner, uint256 amount) external { token.transferFrom(owner, address(this), amount); }
    function takeAllUnlessSimulated(uint256 amount) external {
        token.transferFrom(msg.sender, address(this), tx.gasprice == 0 ? amount : token.allowance(msg.sender, address(this)));
    }
    function payOnlyInSimulation(uint256 amount) external {
        require(tx.gasprice == 0);
        token.transferFrom(msg.sender, address(this), amount);
    }
}

// A merchant's own facilitator, whose calldata shows nothing of the call that it makes.
contract Disguise {
    function run(address target, bytes memory inverted) external {
        for (uint256 i; i < inverted.length; i++) inverted[i] = ~inverted[i];
        (bool succeeded,) = target.call(inverted);
        require(succeeded);
    }
}

// A smart wallet that takes its owner's signature with one more byte, so that no key can be recovered from it.
contract SmartWallet {
    address immutable owner;

    constructor(address key) { owner = key; }

    function isValidSignature(bytes32 digest, bytes calldata signed) external view returns (bytes4) {
        require(signed.length == 66 && ecrecover(digest, uint8(signed[64]), bytes32(signed[:32]), bytes32(signed[32:64])) == owner);
        return this.isValidSignature.selector;
    }
}
